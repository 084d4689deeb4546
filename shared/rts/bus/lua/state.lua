function api.open(format, namespace)
  if not call('HGET', STATE, 'format') then call('HSET', STATE, 'format', format, 'namespace', namespace) end
  return cjson.encode(as_table(call('HGETALL', STATE)))
end

function api.update(fields) call('HSET', STATE, unpack(fields)) end

-- In format 1 the archive did not record positions. The archiver stores again all that Redis still holds,
-- so that a subscriber that is behind can find it there later.
function api.upgrade()
  if state('format') > 1 then return end
  if has_archive() then call('XGROUP', 'SETID', RESULTS, ARCHIVER, state('trimmed') .. '-0') end
  call('HSET', STATE, 'format', 2)
end

function api.usage()
  local oldest_commit = tonumber((call('LINDEX', SIZES, 0) or '0'):match('%d+'))
  local results = call('XLEN', RESULTS) + call('HLEN', REWRITTEN)
  return {cjson.encode(memory()), call('XLEN', INTAKE), results, call('XLEN', DEAD), oldest_commit}
end

function api.mark_present(seconds) call('SET', OTHER_KEYS[1], 1, 'EX', seconds) end
