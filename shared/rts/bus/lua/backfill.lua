local KEEP_SECONDS = 60

function api.request(request)
  if not has_archive() then return 0 end
  call('LREM', BACKFILL, 0, request)
  call('RPUSH', BACKFILL, request)
  return call('EXPIRE', BACKFILL, KEEP_SECONDS)
end

function api.reply(reply)
  call('DEL', OTHER_KEYS[1])
  call('RPUSH', OTHER_KEYS[1], reply)
  call('EXPIRE', OTHER_KEYS[1], KEEP_SECONDS)
end
