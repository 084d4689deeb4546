-- A payload is a hash: its next `stage`, its `body`, and while a worker has it, a `holder` and a `deadline`.
local PAYLOAD, TOTALS, TROUBLE = unpack(OTHER_KEYS, 1, 3)
local PAYLOAD_SECONDS, TROUBLE_SECONDS = 3600, 15

function api.push(message) call('LPUSH', OTHER_KEYS[1], message) end
function api.discard() call('DEL', PAYLOAD) end

function api.fail()
  if call('HEXISTS', PAYLOAD, 'holder') == 1 then call('HSET', PAYLOAD, 'deadline', 0) end
end

function api.put(stage, body)
  call('HSET', PAYLOAD, 'stage', stage, 'body', body)
  call('EXPIRE', PAYLOAD, PAYLOAD_SECONDS)
end

function api.claim(stage, holder, seconds)
  if call('HGET', PAYLOAD, 'stage') ~= stage then return nil end
  call('HSET', PAYLOAD, 'holder', holder, 'deadline', math.ceil(now_ms() / 1000 + seconds))
  return 1
end

function api.forward(stage, next_stage, body, totals)
  for name, amount in pairs(as_table(totals)) do call('HINCRBYFLOAT', TOTALS, name, amount) end
  call('DEL', TROUBLE)
  if call('HGET', PAYLOAD, 'stage') ~= stage then return 0 end
  if next_stage == '' then return call('DEL', PAYLOAD) end
  call('HDEL', PAYLOAD, 'holder')
  call('HSET', PAYLOAD, 'stage', next_stage, 'body', body)
  return 1
end

function api.release(trouble)
  call('HDEL', PAYLOAD, 'holder')
  call('SET', TROUBLE, trouble, 'EX', TROUBLE_SECONDS)
end

-- The keys are each stage's queue, totals and trouble, and then the payloads. One script sees one moment.
function api.survey(stage_count)
  local stages, payloads = {}, {}
  for i = 1, 3 * stage_count, 3 do
    local queue, totals, trouble = unpack(OTHER_KEYS, i, i + 2)
    if call('TYPE', queue).ok ~= 'list' then call('DEL', queue) end
    local load = as_table(call('HGETALL', totals))
    load.trouble = call('GET', trouble) or nil
    stages[#stages + 1] = {call('LRANGE', queue, 0, -1), cjson.encode(load)}
  end
  for i = 3 * stage_count + 1, #OTHER_KEYS do
    local stage, holder, deadline = unpack(call('HMGET', OTHER_KEYS[i], 'stage', 'holder', 'deadline'))
    local live = holder and now_ms() / 1000 <= tonumber(deadline) and is_present(holder)
    payloads[#payloads + 1] = {stage or '', live and 'running' or holder and 'failed' or 'unclaimed'}
  end
  return {stages, payloads}
end
