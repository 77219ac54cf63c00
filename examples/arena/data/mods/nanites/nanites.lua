-- A ship that has not been hurt for a while mends its hull. What the mod remembers is in its own components, so it is
-- saved with the match.
local calm_seconds = 4
local points_per_second = 5

world:system("post_physics", "mend", {
  read = { "arena::pilot", "arena::wrecked" },
  write = { "arena::hull", "nanites::calm", "nanites::last_hull" },
}, function(dt)
  for ship, hull in world:query("arena::hull", { with = { "arena::pilot" }, without = { "arena::wrecked" } }) do
    local hurt = hull.points < (world:get(ship, "nanites::last_hull") or 0)
    local calm = hurt and 0 or (world:get(ship, "nanites::calm") or 0) + dt
    if calm > calm_seconds then
      hull.points = math.min(hull.max, hull.points + points_per_second * dt)
    end
    world:set(ship, "nanites::calm", calm)
    world:set(ship, "nanites::last_hull", hull.points)
  end
end)
