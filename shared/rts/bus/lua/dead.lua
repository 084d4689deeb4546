-- A few megabytes at a call, so that Redis is never held for long.
function api.page(from, to)
  local letters, bytes = {}, 0
  while #letters < 500 and bytes < 4e6 do
    local letter = call('XRANGE', DEAD, from, to, 'COUNT', 1)[1]
    if not letter then break end
    letters[#letters + 1], bytes, from = letter, bytes + #as_table(letter[2]).body, '(' .. letter[1]
  end
  return letters
end

function api.remove(from, to, action)
  local letters = api.page(from, to)
  for _, letter in ipairs(letters) do
    if action == 'retry' then
      local fields = as_table(letter[2])
      add('intake_bytes', add_to_intake(fields.kind, fields.source, fields.body)) add('accepted', 1)
    end
    call('XDEL', DEAD, letter[1])
  end
  return #letters
end
