local WATCHED = OTHER_KEYS[1]
local revision = call('HGET', WATCHED, 'revision') or ''

function api.read(known)
  if revision ~= known then return {revision, call('HGET', WATCHED, 'list') or ''} end
end

function api.replace(earlier, later, list)
  if revision ~= earlier then return 0 end
  call('HSET', WATCHED, 'revision', later, 'list', list)
  return 1
end
