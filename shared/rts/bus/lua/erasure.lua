-- Redis packs up to this much of a stream into a node, and frees none of it until every entry is deleted.
local NODE_BYTES, NODE_ENTRIES = 4096, 100

function api.intake_page(from, to) return page(INTAKE, from, to) end

function api.drop_waiting(id)
  local entry = call('XRANGE', INTAKE, id, id)[1]
  if not entry then return 0 end
  add('intake_bytes', -math.min(#(as_table(entry[2]).body or '') + ENTRY_OVERHEAD, state('intake_bytes')))
  return call('XDEL', INTAKE, id)
end

local function take_out(position) return call('XDEL', RESULTS, position .. '-0') == 1 end
local function keep(position, fields) call('HSET', REWRITTEN, position, cmsgpack.pack(fields)) end

-- Moves out every entry that could share a node with the one at `position`, on the side given by `step`.
local function move_neighbours(position, step)
  local bytes = 0
  for distance = 1, NODE_ENTRIES do
    local neighbour = position + step * distance
    local fields = neighbour > 0 and result_at(integer(neighbour))
    if not fields or bytes >= NODE_BYTES then return end
    if take_out(integer(neighbour)) then keep(integer(neighbour), fields) end
    bytes = bytes + #(as_table(fields).body or '')
  end
end

-- An empty `body` forgets the result. Nothing is done unless it still has the body with the hash `earlier`.
function api.rewrite(position, earlier, body)
  local fields = result_at(position)
  if not fields or redis.sha1hex(as_table(fields).body or '') ~= earlier then return 0 end
  for i = 1, #fields, 2 do
    if fields[i] == 'body' then fields[i + 1] = body end
  end
  move_neighbours(position, -1)
  move_neighbours(position, 1)
  take_out(position)
  keep(position, body == '' and {} or fields)
  return 1
end
