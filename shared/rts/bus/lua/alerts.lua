local RULES, READER, FINGERPRINTS = unpack(OTHER_KEYS, 1, 3)
-- About 100 bytes each, so they take a fiftieth of Redis's memory at most.
local BUDGET_BYTES_A_FINGERPRINT = 5000

local function state_key(id) return RULES .. ':' .. id end

-- Stores a rule if its name still has the rule `old`, which is '' for none.
function api.put(name, old, rule, id, most)
  if (call('HGET', RULES, name) or '') ~= old then return 'changed' end
  if old == '' and call('HLEN', RULES) >= tonumber(most) then return 'full' end
  call('HSET', RULES, name, rule)
  call('HSET', state_key(id), 'name', name)
  return 'stored'
end

function api.remove(name)
  local rule = call('HGET', RULES, name)
  if not rule then return 0 end
  call('HDEL', RULES, name)
  call('DEL', state_key(cjson.decode(rule).id))
  if call('HLEN', RULES) == 0 then call('DEL', FINGERPRINTS) end
  return 1
end

-- Each rule, and after it one field of its state.
function api.rules(field)
  local found = {}
  for i, rule in ipairs(call('HVALS', RULES)) do
    found[i] = {rule, call('HGET', state_key(cjson.decode(rule).id), field)}
  end
  return found
end

function api.fields(id) return call('HGETALL', state_key(id)) end
function api.count_fields(id) return call('HLEN', state_key(id)) end

-- Each row is a rule's id and a field.
function api.load(rows)
  local found = {}
  for i = 1, #rows, 2 do found[#found + 1] = call('HGET', state_key(rows[i]), rows[i + 1]) end
  return found
end

function api.known(fingerprints)
  local found = {}
  for i, each in ipairs(fingerprints) do found[i] = call('ZSCORE', FINGERPRINTS, each) and 1 or 0 end
  return found
end

function api.position() return tonumber(call('HGET', READER, 'position')) or 0 end

function api.lead(me)
  local leader = call('HGET', READER, 'leader')
  if leader ~= me and not (leader and is_present(leader)) then call('HSET', READER, 'leader', me) end
  return call('HGET', READER, 'leader') == me
end

-- The rows are `count` times a rule's id, a field and its value, and then fingerprints.
function api.save(me, position, count, rows)
  if call('HGET', READER, 'leader') ~= me then return nil end
  for i = 1, 3 * count, 3 do
    local key = state_key(rows[i])
    if call('EXISTS', key) == 1 then call('HSET', key, rows[i + 1], rows[i + 2]) end
  end
  if #rows > 3 * count then
    local now = integer(now_ms())
    for i = 3 * count + 1, #rows do call('ZADD', FINGERPRINTS, now, rows[i]) end
    call('ZREMRANGEBYRANK', FINGERPRINTS, 0, -math.floor(memory().budget / BUDGET_BYTES_A_FINGERPRINT) - 1)
  end
  if position ~= '' then call('HSET', READER, 'position', position) end
  return 1
end
