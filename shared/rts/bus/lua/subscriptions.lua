-- A subscription is a consumer group.
local function group_named(name)
  for _, group in ipairs(groups()) do if group.name == name then return group end end
end

-- The oldest position that is in Redis or in the archive. The archiver itself reads only from Redis.
local function oldest(name)
  local in_redis = state('trimmed') + 1
  if name == ARCHIVER or not has_archive() then return in_redis end
  return math.min(in_redis, tonumber(call('HGET', STATE, 'archived_from')) or in_redis)
end

local function assign(name, consumer, position)
  if #call('XCLAIM', RESULTS, name, consumer, 0, position .. '-0', 'FORCE', 'JUSTID') == 0 then
    call('HSET', PENDING, position .. ' ' .. name, consumer)
  end
end

local function acknowledge(name, position)
  return call('XACK', RESULTS, name, position .. '-0') + call('HDEL', PENDING, position .. ' ' .. name)
end

local function consumers(name)
  local found = call('XINFO', 'CONSUMERS', RESULTS, name)
  for i, fields in ipairs(found) do found[i] = as_table(fields) end
  return found
end

-- The positions that a consumer has in its group's own list of unacknowledged entries.
local function held_by(name, consumer)
  local found = call('XPENDING', RESULTS, name, '-', '+', consumer.pending + 1, consumer.name)
  for i, entry in ipairs(found) do found[i] = position_of(entry[1]) end
  return found
end

local function forget_progress(name)
  for position in pairs(pending_elsewhere(name)) do acknowledge(name, position) end
  call('HDEL', STATE, 'missed:' .. name)
end

function api.open(name, filter, after)
  local stored = call('HGET', SUBSCRIPTIONS, name)
  if stored then return stored end
  call('XGROUP', 'CREATE', RESULTS, name, after .. '-0', 'MKSTREAM')
  call('HSET', SUBSCRIPTIONS, name, filter)
  return filter
end

function api.list()
  local rows = {}
  for i, group in ipairs(groups()) do
    local floor, present = oldest(group.name) - 1, 0
    local cursor, unacknowledged = math.max(group.cursor, floor), group.pending
    local pending = call('XPENDING', RESULTS, group.name)[2]
    local done = math.min(cursor, pending and position_of(pending) - 1 or cursor)
    for position in pairs(pending_elsewhere(group.name)) do
      done, unacknowledged = math.min(done, position - 1), unacknowledged + 1
    end
    for _, consumer in ipairs(consumers(group.name)) do
      present = present + (is_present(consumer.name) and 1 or 0)
    end
    rows[i] = cjson.encode({
      name = group.name, filter = cjson.decode(call('HGET', SUBSCRIPTIONS, group.name) or '{}'),
      passed = math.max(done, floor), lag = state('scored') - cursor + unacknowledged,
      unacknowledged = unacknowledged, consumers = present,
    })
  end
  return rows
end

function api.delete(name)
  if not group_named(name) then return 0 end
  forget_progress(name)
  call('HDEL', SUBSCRIPTIONS, name)
  return call('XGROUP', 'DESTROY', RESULTS, name)
end

function api.replay(name)
  if not group_named(name) then return 0 end
  forget_progress(name)
  call('XGROUP', 'SETID', RESULTS, name, (oldest(name) - 1) .. '-0')
  for _, consumer in ipairs(consumers(name)) do
    call('XGROUP', 'DELCONSUMER', RESULTS, name, consumer.name)
  end
  return 1
end

-- The next positions after `after`: how many can no longer be had, and the first and the last that can.
local function span(name, after, count)
  local first = math.max(after + 1, oldest(name))
  return first - after - 1, first, math.min(first + count - 1, state('scored'))
end

function api.next_unnamed(after, count) return {span(nil, after, count)} end

function api.claim(name, consumer, count)
  local group = group_named(name)
  if not group then return nil end
  local missed, first, last = span(name, group.cursor, count)
  for position = first, last do assign(name, consumer, position) end
  if last > group.cursor then call('XGROUP', 'SETID', RESULTS, name, last .. '-0') end
  missed = missed + state('missed:' .. name)
  call('HDEL', STATE, 'missed:' .. name)
  return {missed, first, last}
end

-- All that `me` has not acknowledged. If `adopt` is 1, it first takes over from consumers that have gone.
function api.held(name, me, adopt)
  if not group_named(name) then return nil end
  call('XGROUP', 'CREATECONSUMER', RESULTS, name, me)
  local function is_mine(holder) return holder == me or (adopt == '1' and not is_present(holder)) end
  local mine = {}
  local function take(holder, position)
    mine[#mine + 1] = position
    if holder ~= me then assign(name, me, position) end
  end
  for position, holder in pairs(pending_elsewhere(name)) do
    if is_mine(holder) then take(holder, position) end
  end
  -- Listed before any is moved, or those that move to `me` would be found twice.
  local found = {}
  for _, consumer in ipairs(consumers(name)) do
    if is_mine(consumer.name) then found[consumer.name] = held_by(name, consumer) end
  end
  for holder, positions in pairs(found) do
    for _, position in ipairs(positions) do take(holder, position) end
    if holder ~= me then call('XGROUP', 'DELCONSUMER', RESULTS, name, holder) end
  end
  return mine
end

function api.acknowledge(name, positions)
  for _, position in ipairs(positions) do acknowledge(name, position) end
end

-- Moves a subscription past results that it does not want. Its next consumer is told of any that it missed.
function api.skip(name, first, last)
  local group = group_named(name)
  if not group then return end
  for position = tonumber(first), tonumber(last) do acknowledge(name, position) end
  if group.cursor < tonumber(last) then
    add('missed:' .. name, math.max(first - 1 - group.cursor, 0))
    call('XGROUP', 'SETID', RESULTS, name, last .. '-0')
  end
end

-- The fields at each position. Trimmed ones come first, and if there are any, only their number is returned.
function api.read(positions)
  local found, trimmed = {}, 0
  for i, position in ipairs(positions) do
    local entry = result_at(position)
    if entry and trimmed > 0 or not entry and #found > 0 then break end
    if entry then found[i] = entry else trimmed = i end
  end
  return {trimmed, found}
end

-- An event stream's log is a sorted set of positions, scored in the order of sending.
function api.log_sent(earlier, positions)
  for i, position in ipairs(positions) do call('ZADD', OTHER_KEYS[1], earlier + i, position) end
  call('EXPIRE', OTHER_KEYS[1], 86400)
end

function api.acknowledge_sent(name, last_position)
  local log, count = OTHER_KEYS[1], 0
  local rank = call('ZSCORE', log, last_position)
  if not rank then return 0 end
  for _, position in ipairs(call('ZRANGEBYSCORE', log, '-inf', rank)) do
    count = count + acknowledge(name, position)
  end
  call('ZREMRANGEBYSCORE', log, '-inf', rank)
  return count
end
