-- A lease is JSON. Its stored field `drive` is the id of its current attempt, `alone` says that it is
-- isolated, and `strikes` holds the causes of an isolated document's failures, by stage and attempt.
local BATCH_BYTES, MOST_ISOLATED = 1e6, 2000

local function current(key, first, attempt)
  local stored = call('HGET', key, first)
  local lease = stored and cjson.decode(stored)
  return lease and lease.drive == attempt and lease
end

local function intake_entry(id)
  local entry = call('XRANGE', INTAKE, id, id)[1]
  return entry and as_table(entry[2])
end

local function close_if_done(key, first, last)
  if not call('XRANGE', INTAKE, first, last, 'COUNT', 1)[1] then call('HDEL', key, first) end
end

-- Results are trimmed a commit at a time, once they are in the archive.
-- With no archive, that waits until every named subscription has acknowledged them.
local function make_room(room)
  if room.results < room.results_limit then return true end
  local archived, slowest = has_archive(), nil
  for _, group in ipairs(groups()) do
    if group.name == ARCHIVER or not archived then slowest = math.min(slowest or math.huge, passed(group)) end
  end
  local freed, trimmed = 0, nil
  while slowest and room.results - freed >= room.results_limit * 0.99 do
    local last, size = (call('LINDEX', SIZES, 0) or ''):match('(%d+) (%d+)')
    if not last or tonumber(last) > slowest then break end
    call('LPOP', SIZES)
    freed, trimmed = freed + size, last
  end
  if trimmed then
    call('XTRIM', RESULTS, 'MINID', trimmed .. '-1')
    if call('EXISTS', REWRITTEN) == 1 then
      for position = state('trimmed') + 1, tonumber(trimmed) do call('HDEL', REWRITTEN, integer(position)) end
    end
    call('HSET', STATE, 'trimmed', trimmed)
    add('results_bytes', -freed)
  end
  return room.results - freed < room.results_limit
end

local function cursor() return call('HGET', STATE, 'cursor') or '0-0' end

function api.peek(most_leases, most_documents)
  if not call('HGET', STATE, 'version') then return 'no version' end
  if not make_room(memory()) then return 'results full' end
  if call('HLEN', LEASES) >= tonumber(most_leases) or call('HLEN', ISOLATED) >= MOST_ISOLATED then
    return 'busy'
  end
  local entries, bytes, after = {}, 0, cursor()
  while #entries < tonumber(most_documents) do
    local entry = call('XRANGE', INTAKE, '(' .. after, '+', 'COUNT', 1)[1]
    local size = entry and #(as_table(entry[2]).body or '')
    if not entry or (#entries > 0 and bytes + size > BATCH_BYTES) then break end
    entries[#entries + 1], bytes, after = entry, bytes + size, entry[1]
  end
  return #entries > 0 and {cursor(), entries} or 'empty'
end

function api.acquire(after, first, last, documents, bytes, attempt)
  if after ~= cursor() then return nil end
  local lease = cjson.encode({
    first = first, last = last, documents = tonumber(documents), bytes = tonumber(bytes),
    version = call('HGET', STATE, 'version'), drive = attempt,
  })
  call('HSET', LEASES, first, lease)
  call('HSET', STATE, 'cursor', last)
  return lease
end

function api.active() return {call('HVALS', LEASES), call('HVALS', ISOLATED)} end
function api.entries(first, last) return call('XRANGE', INTAKE, first, last) end

-- Each row is an entry's id, a topic and a result. Lua does not roll back, so a result is appended first.
function api.commit(key, first, last, _, rows)
  local time, position, freed, stored = integer(now_ms()), state('scored'), 0, 0
  for i = 1, #rows, 3 do
    local id, topic, result = unpack(rows, i, i + 2)
    local entry = intake_entry(id)
    if entry then
      position = position + 1
      local source = entry.source or ''
      call('XADD', RESULTS, position .. '-0', 'topic', topic, 'at', time, 'source', source, 'body', result)
      call('XDEL', INTAKE, id)
      freed = freed + #entry.body + ENTRY_OVERHEAD
      stored = stored + #topic + #source + #result + 2 * ENTRY_OVERHEAD
    end
  end
  if stored > 0 then
    call('HSET', STATE, 'scored', integer(position))
    call('RPUSH', SIZES, position .. ' ' .. stored)
    add('results_bytes', stored) add('intake_bytes', -freed)
  end
  close_if_done(key, first, last)
end

-- Each row is an entry's id and a cause.
function api.dead_letter(key, first, last, _, stage, rows)
  for i = 1, #rows, 2 do
    local entry = intake_entry(rows[i])
    if entry then
      local body = entry.body or ''
      call('XADD', DEAD, '*', 'kind', entry.kind or '', 'source', entry.source or '', 'body', body,
        'stage', stage, 'cause', rows[i + 1])
      call('XDEL', INTAKE, rows[i])
      add('intake_bytes', -math.min(#body + ENTRY_OVERHEAD, state('intake_bytes'))) add('buried', 1)
    end
  end
  close_if_done(key, first, last)
end

function api.requeue(key, first, last, attempt, next_attempt, failed)
  close_if_done(key, first, last)
  local lease = current(key, first, attempt)
  if not lease then return {} end
  add('redriven', 1)
  lease.drive, lease.version = next_attempt, call('HGET', STATE, 'version')
  lease.failures = (lease.failures or 0) + failed
  if lease.alone or lease.failures < 2 then
    call('HSET', key, first, cjson.encode(lease))
    return {cjson.encode(lease)}
  end
  local isolated = {}
  for i, entry in ipairs(call('XRANGE', INTAKE, first, last)) do
    isolated[i] = cjson.encode({
      first = entry[1], last = entry[1], documents = 1, bytes = #(as_table(entry[2]).body or ''),
      version = lease.version, drive = next_attempt .. '.' .. i, alone = true,
    })
    call('HSET', ISOLATED, entry[1], isolated[i])
  end
  call('HDEL', key, first)
  return isolated
end

-- A failure belongs to an attempt, so recording it twice, as after an outage, counts once.
function api.record_failure(key, first, _, attempt, stage, cause)
  local lease = current(key, first, attempt)
  if not lease then return nil end
  lease.strikes = lease.strikes or {}
  local causes, earlier = lease.strikes[stage] or {}, {}
  causes[attempt] = nil
  for _, each in pairs(causes) do earlier[#earlier + 1] = each end
  if cause ~= '' then causes[attempt] = cause end
  lease.strikes[stage] = causes
  call('HSET', key, first, cjson.encode(lease))
  return earlier
end
