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

-- The journal has an entry for each chunk of every `rts publish` that has not finished.
local JOURNAL_MS, JOURNAL_SHARE = 7 * 86400e3, 0.04

local function delete_chunk(chunk)
  add('journal_bytes', -#as_table(chunk[2]).digests - ENTRY_OVERHEAD)
  call('XDEL', JOURNAL, chunk[1])
end

local function trim_journal(budget)
  while true do
    local oldest = call('XRANGE', JOURNAL, '-', '+', 'COUNT', 1)[1]
    local fits = state('journal_bytes') <= budget * JOURNAL_SHARE
    if not oldest or (fits and tonumber(oldest[1]:match('%d+')) > now - JOURNAL_MS) then return end
    delete_chunk(oldest)
  end
end

function api.read_journal(from)
  trim_journal(memory().budget)
  return call('XRANGE', JOURNAL, from, '+', 'COUNT', 500)
end

-- Deletes the chunks of this run, none of which is before `from`, and those of other runs with these ids.
function api.close_journal(run, from, ids)
  for _, id in ipairs(ids) do
    for _, chunk in ipairs(call('XRANGE', JOURNAL, id, id)) do delete_chunk(chunk) end
  end
  for _, chunk in ipairs(call('XRANGE', JOURNAL, from, '+')) do
    if as_table(chunk[2]).run == run then delete_chunk(chunk) end
  end
end

-- Each row is a digest, a source and a body. With a `run`, its `digests` go in the journal.
function api.append(run, digests, rows)
  local room = memory()
  if room.tight or room.intake >= room.intake_limit then return nil end
  for i = 1, #rows, 3 do admit(rows[i], 'document', rows[i + 1], rows[i + 2]) end
  if run ~= '' then
    call('XADD', JOURNAL, '*', 'run', run, 'digests', digests)
    add('journal_bytes', #digests + ENTRY_OVERHEAD)
    trim_journal(room.budget)
  end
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
    admit(redis.sha1hex(#list .. ':' .. list .. content):sub(1, 30), kind, list, body)
    call(pop, list)
  end
  return finish()
end
