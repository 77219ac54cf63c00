local mana = world:component("mana", { pooled = true, fields = { now = "F32", most = { type = "I16", default = 9 } } })
local tags = world:component("tags", { type = "Vec", element_type = "String", default = { "a" }, needs = mana })
local group, heat = world:group(mana, "fuzz::heat"), world:pool("fuzz::heat")
local seen = 0
local hook = world:on_add("fuzz::heat", function(e, value) world:add(e, tags) seen = seen + value end)
world:on_replace(mana, function(e, old) seen = seen + old.now + #world:cause() end)
world:on_set(mana, function(e, new) new.most = new.most + 1 end)
world:on_remove(tags, function(e, list) seen = seen + #list + world:record(e).row end)
for i = 1, 12 do world:spawn({ ["fuzz::heat"] = i % 5, "fuzz::rig" }) end
world:system("physics", "flow", { write = { mana, "fuzz::heat", "fuzz::rig" } }, function(dt)
  for ids, rig, h, m in world:columns("fuzz::rig", "fuzz::heat", { optional = mana }) do
    rig.at.x, rig.at.y = rig.at.y + h * dt, -rig.at.x:abs():sqrt()
    h:set(((h + ids) % 7 // 2):max(1))
    if m then m.now, m[1] = world:copy(m.most ^ 2 / 3), { now = h:sum() } end
    rig.parts[#ids] = { { name = "a" } }
  end
end)
function run()
  heat:sort(function(a, b) return a > b end)
  group:sort_by(mana, function(a, b) return a.now < b.now end)
  local values = group:values(mana)
  for i, e in ipairs(group:entities()) do
    values[i] = { most = #heat + #world:pools() }
    world:set(e, mana, values[i])
  end
  for e in group:each() do world:remove(e, tags) end
  hook:disconnect()
end
