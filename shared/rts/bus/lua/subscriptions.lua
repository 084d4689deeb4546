function api.open(name, filter, after)
  local stored = call('HGET', SUBSCRIPTIONS, name)
  if stored then return stored end
  call('XGROUP', 'CREATE', RESULTS, name, after .. '-0', 'MKSTREAM')
  call('HSET', SUBSCRIPTIONS, name, filter)
  return filter
end

function api.list()
  local rows = {}
  if call('EXISTS', RESULTS) == 0 then return rows end
  for _, fields in ipairs(call('XINFO', 'GROUPS', RESULTS)) do
    local group, present = as_table(fields), 0
    for _, consumer in ipairs(call('XINFO', 'CONSUMERS', RESULTS, group.name)) do
      present = present + (is_present(as_table(consumer).name) and 1 or 0)
    end
    local place = math.max(tonumber(group['last-delivered-id']:match('%d+')), state('trimmed'))
    rows[#rows + 1] = cjson.encode({
      name = group.name, filter = cjson.decode(call('HGET', SUBSCRIPTIONS, group.name) or '{}'),
      passed = passed(group), lag = state('scored') - place + group.pending,
      unacknowledged = group.pending, consumers = present,
    })
  end
  return rows
end

function api.delete(name)
  call('HDEL', SUBSCRIPTIONS, name)
  return call('EXISTS', RESULTS) == 1 and call('XGROUP', 'DESTROY', RESULTS, name) or 0
end

function api.replay(name)
  if call('HEXISTS', SUBSCRIPTIONS, name) == 0 then return 0 end
  call('XGROUP', 'SETID', RESULTS, name, '0-0')
  for _, consumer in ipairs(call('XINFO', 'CONSUMERS', RESULTS, name)) do
    call('XGROUP', 'DELCONSUMER', RESULTS, name, as_table(consumer).name)
  end
  return 1
end

function api.adopt(name, me)
  local adopted = 0
  call('XGROUP', 'CREATECONSUMER', RESULTS, name, me)
  for _, fields in ipairs(call('XINFO', 'CONSUMERS', RESULTS, name)) do
    local consumer = as_table(fields)
    if consumer.name ~= me and not is_present(consumer.name) then
      for _, held in ipairs(call('XPENDING', RESULTS, name, '-', '+', consumer.pending + 1, consumer.name)) do
        adopted = adopted + #call('XCLAIM', RESULTS, name, me, 0, held[1], 'JUSTID')
      end
      call('XGROUP', 'DELCONSUMER', RESULTS, name, consumer.name)
    end
  end
  return adopted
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
    count = count + call('XACK', RESULTS, name, position .. '-0')
  end
  call('ZREMRANGEBYSCORE', log, '-inf', rank)
  return count
end
