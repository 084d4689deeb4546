function api.open(format, namespace)
  if not call('HGET', STATE, 'format') then call('HSET', STATE, 'format', format, 'namespace', namespace) end
  return cjson.encode(as_table(call('HGETALL', STATE)))
end

function api.update(fields) call('HSET', STATE, unpack(fields)) end

function api.usage()
  local oldest_commit = tonumber((call('LINDEX', SIZES, 0) or '0'):match('%d+'))
  local intake, results, dead = call('XLEN', INTAKE), call('XLEN', RESULTS), call('XLEN', DEAD)
  return {cjson.encode(memory()), intake, results, dead, oldest_commit}
end

function api.mark_present(seconds) call('SET', OTHER_KEYS[1], 1, 'EX', seconds) end
