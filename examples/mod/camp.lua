-- quire run examples/mod/camp.lua --manifest examples/mod --ticks 12

-- A reloaded mod, or one that runs on a saved world, finds its data there already.
if not world:resource("camp::burns") then
  world:set_resource("camp::burns", 0)
  world:spawn({ ["camp::position"] = { 0, 0 }, ["camp::heat"] = 6 })
  world:spawn("camp::Scout", { ["quire::name"] = "runner", ["camp::position"] = { -3, 0 } })
  world:spawn("camp::Scout", { ["quire::name"] = "walker", ["camp::position"] = { -3, 0 }, ["camp::velocity"] = { 20, 0 } })
end

world:system("physics", "walk", { read = { "camp::velocity" }, write = { "camp::position" } }, function(dt)
  for _, position, velocity in world:query("camp::position", "camp::velocity") do
    position.x = position.x + velocity.x * dt
    position.y = position.y + velocity.y * dt
  end
end)

world:system("post_physics", "burn", { read = { "camp::position", "camp::heat" }, send = { "camp::Burnt" } }, function()
  for _, fire, heat in world:query("camp::position", "camp::heat") do
    for scout, position in world:query("camp::position", { with = { "camp::health" } }) do
      if (position.x - fire.x) ^ 2 + (position.y - fire.y) ^ 2 < 0.25 then
        world:send("camp::Burnt", { who = scout, damage = heat })
      end
    end
  end
end)

world:system("input", "hurt", { receive = { "camp::Burnt" }, write = { "camp::health", "camp::burns" } }, function()
  for _, burn in ipairs(world:events("camp::Burnt")) do
    local health = world:get(burn.who, "camp::health")
    if health then
      world:set(burn.who, "camp::health", health - burn.damage)
      world:set_resource("camp::burns", world:resource("camp::burns") + 1)
    end
  end
end)

local hurt = world:prepare("quire::name", "camp::health", { changed = { "camp::health" } })

world:system("input", "report", { read = { "quire::name", "camp::health" }, after = { "hurt" } }, function(_, tick)
  for scout, name, health in hurt:each() do
    print(("tick %d: %s %s"):format(tick, name.value, health > 0 and "has " .. health or "goes home"))
    if health <= 0 then world:despawn(scout) end
  end
end)
