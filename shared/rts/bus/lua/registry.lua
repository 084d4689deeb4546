local SILENT_MS = 5000

function api.heartbeat(key, member) call('HSET', REGISTRY, key, integer(now_ms()) .. ' ' .. member) end
function api.leave(key) call('HDEL', REGISTRY, key) end

function api.members()
  local members, oldest = {}, now_ms() - SILENT_MS
  for key, value in pairs(as_table(call('HGETALL', REGISTRY))) do
    local time, member = value:match('^(%d+) (.*)')
    if tonumber(time) < oldest then call('HDEL', REGISTRY, key) else members[#members + 1] = member end
  end
  return members
end
