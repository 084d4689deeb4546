local window, now = (tonumber(call('HGET', STATE, 'repeat_seconds')) or 300) * 1000, now_ms()
local accepted, repeats, bytes = 0, 0, 0
call('ZREMRANGEBYSCORE', SEEN, '-inf', now - window)

local function admit(digest, kind, source, body)
  if window > 0 and call('ZSCORE', SEEN, digest) then
    repeats = repeats + 1
  else
    bytes, accepted = bytes + add_to_intake(kind, source, body), accepted + 1
    if window > 0 then call('ZADD', SEEN, integer(now), digest) end
  end
end

local function finish()
  add('accepted', accepted) add('repeats', repeats) add('intake_bytes', bytes)
  if accepted > 0 and window > 0 then call('PEXPIRE', SEEN, window) end
  return {accepted, repeats}
end

-- Each row is a digest and a body.
function api.append(rows)
  local room = memory()
  if room.tight or room.intake >= room.intake_limit then return nil end
  for i = 1, #rows, 2 do admit(rows[i], 'document', '', rows[i + 1]) end
  return finish()
end

-- Lists may fill only half of the intake, so that they cannot shut out publishers.
function api.pull(kind)
  local list, room = OTHER_KEYS[1], memory()
  if call('TYPE', list).ok ~= 'list' then return {0, 0} end
  local oldest, pop = 0, 'LPOP'
  if kind == 'kombu' then oldest, pop = -1, 'RPOP' end
  while accepted + repeats < 1000 and bytes < math.min(room.intake_limit / 2 - room.intake, 4e6) do
    local body = call('LINDEX', list, oldest)
    if not body then break end
    -- Kombu wraps each send in a fresh envelope, so only the body inside can show a repeat.
    local content = kind == 'kombu' and body:match('^{"body": ?"([^"\\]*)"') or body
    admit(redis.sha1hex(content):sub(1, 30), kind, list, body)
    call(pop, list)
  end
  return finish()
end
