-- One Commit of interface.py. Scripts do not roll back, so every check comes before the first write.
-- KEYS: pages, then the keys of the other writes, then those that the plan names.
-- ARGV: values in the order of their keys, then versions, append flags (2 for a queue), increments
-- and the plan.
local versions, appends, increments = ARGV[#ARGV - 3], ARGV[#ARGV - 2], ARGV[#ARGV - 1]
local plan = cjson.decode(ARGV[#ARGV])
local KEYS, ARGV, call, byte, absent = KEYS, ARGV, redis.call, string.byte, string.rep('\0', 8)

local function version(key)
  local tail = call('GETRANGE', key, '-8', '-1')
  return tail == '' and absent or tail
end

local function has_version(check)
  return version(KEYS[check[1]]) == struct.pack('<I4I4', check[2], check[3])
end

local function write(i)
  if ARGV[i] ~= '' then
    call(byte(appends, i) == 1 and 'APPEND' or 'SET', KEYS[i], ARGV[i])
  elseif byte(appends, i) == 0 then
    call('UNLINK', KEYS[i])
  end
end

for _, check in ipairs(plan.requires) do
  if not has_version(check) then return {KEYS[check[1]], {}, 0} end
end

local unchanged = plan.unchanged_if ~= cjson.null and has_version(plan.unchanged_if)
local stale, is_stale = {}, {}
if not unchanged then
  for page = 1, #versions / 8 do
    if version(KEYS[page]) ~= string.sub(versions, 8 * page - 7, 8 * page) then
      stale[#stale + 1], is_stale[page] = page - 1, true
    end
  end
end

for page = 1, plan.pages do
  if not is_stale[page] then write(page) end
end
local queued = {}
for i, page in ipairs(plan.writes) do
  local at = plan.pages + i
  if not is_stale[page] and byte(appends, at) == 2 then
    queued[KEYS[at]] = queued[KEYS[at]] or {}
    table.insert(queued[KEYS[at]], ARGV[at])
  elseif not is_stale[page] then
    write(at)
  end
end
for queue, parts in pairs(queued) do
  call('SET', queue .. string.format(':%d', call('INCR', queue)), table.concat(parts))
end
for i, counter in ipairs(plan.counters) do
  call('INCRBY', KEYS[counter[1]], counter[2])
  for _, page in ipairs(stale) do
    local added = struct.unpack('<i8', increments, 8 * ((i - 1) * plan.pages + page) + 1)
    if added ~= 0 then call('DECRBY', KEYS[counter[1]], string.format('%d', added)) end
  end
end
for _, maximum in ipairs(plan.maxima) do
  local stored = call('GET', KEYS[maximum[1]])
  if not stored or tonumber(stored) < tonumber(maximum[2]) then call('SET', KEYS[maximum[1]], maximum[2]) end
end
return {'', stale, unchanged and 1 or 0}
