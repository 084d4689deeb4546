function api.page(from, to) return page(DEAD, from, to) end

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
