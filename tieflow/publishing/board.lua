-- The keys of docs/publishing.md. KEYS[1] is the fence, whose hash tag they all share.
-- ARGV: the action, the ranking, and the action's argument as MessagePack.
local call, fence = redis.call, KEYS[1]
local prefix, ranking, given = string.sub(fence, 1, -#'fence' - 1), ARGV[2], cmsgpack.unpack(ARGV[3])
local stamps, leaving = prefix .. 'computed_at:' .. ranking, prefix .. 'leaving'
local escapes = {['%'] = '%25', [':'] = '%3A'}

local function under(key, id)
  return key .. ':' .. string.gsub(id, '[%%:]', escapes)
end

local function remove(list, others)
  for _, other in ipairs(others) do
    call('ZREM', list, other)
    call('DEL', under(list, other))
  end
end

local actions = {}

-- Replace some users' lists. A row is the other user and the value of each field, the score first.
function actions.replace()
  if call('GET', fence) ~= given.fence then return 0 end
  local columns, row, hash = given.columns, 0, {'computed_at', given.stamp, 'model', given.model}
  for field, name in ipairs(given.fields) do hash[3 + 2 * field] = name end
  for at, user in ipairs(given.users) do
    local first, list = row + 1, under(prefix .. ranking, user)
    row = row + given.lengths[at]
    -- Another publisher may have been here with a later round.
    local stamp = call('ZSCORE', stamps, user)
    if not stamp or tonumber(stamp) <= tonumber(given.stamp) then
      local members, listed, dropped = {}, {}, {}
      for each = first, row do
        local other = given.others[each]
        for field = 1, #columns do hash[4 + 2 * field] = columns[field][each] end
        call('HSET', under(list, other), unpack(hash))
        members[#members + 1] = columns[1][each]
        members[#members + 1] = other
        listed[other] = true
      end
      for _, other in ipairs(stamp and call('ZRANGE', list, '0', '-1') or {}) do
        if not listed[other] then dropped[#dropped + 1] = other end
      end
      remove(list, dropped)
      if first <= row then
        call('ZADD', list, unpack(members))
        call('ZADD', stamps, given.stamp, user)
      else
        call('ZREM', stamps, user)
      end
    end
  end
  return 1
end

-- Stop every round under way, and note who is to be withdrawn.
function actions.mark()
  call('SET', fence, given.fence, 'XX')
  for _, user in ipairs(given.users) do call('SADD', leaving, user) end
end

-- Take those who are leaving out of some users' lists. Returns the cursor to go on from.
function actions.withdraw()
  local cursor, found = unpack(call('ZSCAN', stamps, given.cursor, 'COUNT', given.count))
  for at = 1, #found, 2 do
    local user = found[at]
    local list = under(prefix .. ranking, user)
    local is_leaving = call('SISMEMBER', leaving, user) == 1
    local others = is_leaving and call('ZRANGE', list, '0', '-1') or call('ZINTER', '2', list, leaving)
    remove(list, others)
    if is_leaving or (#others > 0 and call('EXISTS', list) == 0) then call('ZREM', stamps, user) end
  end
  return cursor
end

return actions[ARGV[1]]()
