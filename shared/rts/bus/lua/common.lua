#!lua flags=allow-oom
-- The start of every script. Scripts may run at the memory limit, because they are what drains a full Redis.
local STATE, INTAKE, SEEN, LEASES, ISOLATED, RESULTS, SIZES, SUBSCRIPTIONS, DEAD, REGISTRY =
  unpack(KEYS, 1, 10)
local PENDING, BACKFILL, JOURNAL, REWRITTEN = unpack(KEYS, 11, 14)
local OTHER_KEYS = {unpack(KEYS, 15)}
local ARCHIVER = 'archiver' -- the name of its subscription
local ENTRY_OVERHEAD = 64 -- bytes that Redis spends on a stream entry beside its body
local call, api = redis.call, {}

-- Redis would be given a large Lua number in exponent notation.
local function integer(n) return string.format('%d', n) end
local function state(field) return tonumber(call('HGET', STATE, field)) or 0 end
local function add(field, n) if n ~= 0 then call('HINCRBY', STATE, field, integer(n)) end end
local function now_ms()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end
local function as_table(flat)
  local fields = {}
  for i = 1, #flat, 2 do fields[flat[i]] = flat[i + 1] end
  return fields
end
-- In bytes. What the intake and the results leave is for the repeat window, dead letters, lists and buffers.
local function memory()
  local info = call('INFO', 'memory')
  local limit, used = tonumber(info:match('maxmemory:(%d+)')) or 0, tonumber(info:match('used_memory:(%d+)'))
  local budget = limit > 0 and limit or tonumber(call('HGET', STATE, 'budget')) or 2 ^ 30
  return {
    used = used, budget = budget, tight = limit > 0 and used > limit * 0.8,
    intake = state('intake_bytes'), intake_limit = math.floor(budget * 0.25),
    results = state('results_bytes'), results_limit = math.floor(budget * 0.35),
  }
end
-- Returns the bytes that the new entry takes.
local function add_to_intake(kind, source, body)
  call('XADD', INTAKE, '*', 'kind', kind, 'source', source, 'body', body)
  return #body + ENTRY_OVERHEAD
end
-- A few megabytes of a stream's entries, so that Redis is never held for long.
local function page(stream, from, to)
  local entries, bytes = {}, 0
  while #entries < 500 and bytes < 4e6 do
    local entry = call('XRANGE', stream, from, to, 'COUNT', 1)[1]
    if not entry then break end
    entries[#entries + 1], bytes, from = entry, bytes + #(as_table(entry[2]).body or ''), '(' .. entry[1]
  end
  return entries
end
-- The names and values of a result's fields: none if it was forgotten, and nil if it was trimmed. A stream's
-- entry cannot be edited, so a result that had to change is in REWRITTEN instead.
local function result_at(position)
  local entry = call('XRANGE', RESULTS, position .. '-0', position .. '-0')[1]
  if entry then return entry[2] end
  local rewritten = call('HGET', REWRITTEN, position)
  return rewritten and cmsgpack.unpack(rewritten) or nil
end
local function is_present(name) return call('PUBSUB', 'NUMSUB', name)[2] > 0 or call('EXISTS', name) == 1 end
local function position_of(id) return tonumber(id:match('%d+')) end
local function has_archive() return call('HEXISTS', SUBSCRIPTIONS, ARCHIVER) == 1 end
-- The consumer groups of the results stream, each with `cursor`, the last position that it has handed out.
local function groups()
  local found = call('EXISTS', RESULTS) == 1 and call('XINFO', 'GROUPS', RESULTS) or {}
  for i, fields in ipairs(found) do
    found[i] = as_table(fields)
    found[i].cursor = position_of(found[i]['last-delivered-id'])
  end
  return found
end
-- Redis keeps a group's unacknowledged entries only while they are in the stream. The others are in PENDING,
-- as "POSITION NAME" and its consumer.
local function pending_elsewhere(name)
  local holders = {}
  for field, consumer in pairs(as_table(call('HGETALL', PENDING))) do
    local position, owner = field:match('^(%d+) (.*)')
    if owner == name then holders[tonumber(position)] = consumer end
  end
  return holders
end
-- The position up to which a group has no further need of the results in Redis.
local function passed(group)
  local pending, trimmed = call('XPENDING', RESULTS, group.name)[2], state('trimmed')
  local done = math.min(group.cursor, pending and position_of(pending) - 1 or math.huge)
  for position in pairs(pending_elsewhere(group.name)) do
    if position > trimmed then done = math.min(done, position - 1) end
  end
  return math.max(done, trimmed)
end
-- The end of every script. ARGV is a function's name, the number of its arguments, those, and then its rows.
local function dispatch()
  local arguments, rows = {unpack(ARGV, 3, ARGV[2] + 2)}, {}
  for i = ARGV[2] + 3, #ARGV do rows[#rows + 1] = ARGV[i] end
  arguments[#arguments + 1] = rows
  return api[ARGV[1]](unpack(arguments))
end
