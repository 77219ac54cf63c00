// What must hold of the test plugin, whether it is loaded or linked.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "support/plugin_api.hpp"

namespace plugin_api {

/// Too long for a string to keep in place, so that a value copied as bytes or never destroyed shows.
inline const std::string long_text(100, 'x');

inline void expect_one_registry(const Plugin& plugin, quire::ComponentId hosts_local) {
  const quire::ComponentId speed = quire::ComponentId::of<Speed>();
  const Plugin::Ids ids = plugin.ids();
  EXPECT_EQ(ids.speed, speed);
  EXPECT_EQ(ids.note, quire::ComponentId::of<Note>());
  EXPECT_EQ(ids.score, quire::ComponentId::of<Score>());
  EXPECT_EQ(ids.title, quire::ComponentId::of<Title>());
  EXPECT_EQ(ids.secret, quire::ComponentId::find("plugin::secret"));
  EXPECT_EQ(ids.local.name(), hosts_local.name());
  EXPECT_NE(ids.local, hosts_local);
}

inline void expect_one_world(const Plugin& plugin) {
  quire::World world;
  const quire::Entity ours = world.spawn(Speed{2}, Score{10});
  const quire::Entity theirs = plugin.spawn(world, 5, long_text.c_str());
  const auto changed = world.query<quire::Changed<Score>>();
  changed.each([] {});

  plugin.advance(world);
  EXPECT_EQ(changed.count(), 2U);
  EXPECT_EQ(world.get<Score>(ours)->value, 12);
  EXPECT_EQ(world.get<Score>(theirs)->value, 10);
  EXPECT_TRUE(world.query<Speed>().empty());
  EXPECT_EQ(world.get<Note>(theirs)->value, long_text);
  EXPECT_EQ(world.get<Title>(theirs)->value, long_text);
  EXPECT_TRUE(world.validate());
}

}  // namespace plugin_api
