#pragma once

#include <string_view>

namespace quire::detail::scripting {

/// The part of the annotations that no component has a say in. A line "---@each METHOD" stands for the overloads of
/// that method.
inline constexpr std::string_view annotated_api = R"lua(
---@alias quire.Entity integer
---@alias quire.Names quire.Name|quire.Name[]

---A number for each row of a batch.
---@class quire.Column
---@field [integer] number
---@operator add(quire.Numbers): quire.Column
---@operator sub(quire.Numbers): quire.Column
---@operator mul(quire.Numbers): quire.Column
---@operator div(quire.Numbers): quire.Column
---@operator idiv(quire.Numbers): quire.Column
---@operator mod(quire.Numbers): quire.Column
---@operator pow(quire.Numbers): quire.Column
---@operator unm: quire.Column
---@operator len: integer
---@field set fun(self: quire.Numbers, numbers: quire.Numbers)
---@field min fun(self: quire.Numbers, other: quire.Numbers): quire.Column
---@field max fun(self: quire.Numbers, other: quire.Numbers): quire.Column
---@field abs fun(self: quire.Numbers): quire.Column
---@field sqrt fun(self: quire.Numbers): quire.Column
---@field floor fun(self: quire.Numbers): quire.Column
---@field sum fun(self: quire.Numbers): number

---@alias quire.Numbers quire.Column|number|number[]

---@class quire.QueryOptions
---@field with? quire.Names
---@field without? quire.Names
---@field any_of? quire.Names
---@field optional? quire.Names
---@field changed? quire.Names
---@field added? quire.Names
---@field related? [quire.Name, quire.Entity]
---@field among? quire.Entity[]
---@field up? quire.Names
---@field up_by? quire.Name
---@field inherited? quire.Names
---@field via? table
---@field optional_via? table

---@alias quire.Term quire.Name|quire.QueryOptions

---@class quire.Access
---@field read? quire.Names
---@field write? quire.Names
---@field send? quire.Names
---@field receive? quire.Names
---@field before? string|string[]
---@field after? string|string[]
---@field in_set? string|string[]
---@field in_state? string|string[]
---@field every? integer
---@field exclusive? boolean
---@field main_thread? boolean

---@alias quire.Type string|"Bool"|"String"|"EntityId"|"Duration"|"F32"|"F64"|"I32"|"I64"|"U8"|"U32"|"Vec2"|"Vec3"|"Vec4"|"Quat"

---@class quire.Field
---@field type? quire.Type|"Vec"|"Option"
---@field element_type? quire.Type
---@field default? any

---@class quire.Declaration: quire.Field
---@field fields? table<string, quire.Type|quire.Field>
---@field needs? quire.Names
---@field pooled? boolean
---@field transient? boolean
---@field replicated? boolean
---@field debuggable? boolean
---@field resource_only? boolean
---@field exclusive? boolean
---@field acyclic? boolean
---@field cascade? boolean
---@field symmetric? boolean

---@class quire.Query
---@field each fun(self: quire.Query): fun(): quire.Entity, ...
---@field columns fun(self: quire.Query): fun(): quire.Column, ...
---@field count fun(self: quire.Query): integer
---@field contains fun(self: quire.Query, e: quire.Entity): boolean

---@class quire.Watch
---@field entered fun(self: quire.Watch): quire.Entity[]
---@field left fun(self: quire.Watch): quire.Entity[]

---A pool, or a group of pools.
---@class quire.Pool
---@operator len: integer
---@field size fun(self: quire.Pool): integer
---@field contains fun(self: quire.Pool, e: quire.Entity): boolean
---@field entities fun(self: quire.Pool): quire.Entity[]
---@field values fun(self: quire.Pool, name?: quire.Name): any[]
---@field each fun(self: quire.Pool): fun(): quire.Entity, ...
---@field columns fun(self: quire.Pool): fun(): quire.Column, ...
---@field sort fun(self: quire.Pool, less: fun(a: any, b: any): boolean)
---@field sort_by fun(self: quire.Pool, name: quire.Name, less: fun(a: any, b: any): boolean)

---@class quire.Index
---@field find fun(self: quire.Index, key: any): quire.Entity[]
---@field count fun(self: quire.Index, key: any): integer

---@class quire.SortedIndex
---@field between fun(self: quire.SortedIndex, low: any, high: any): quire.Entity[]

---@class quire.SpatialIndex
---@field within fun(self: quire.SpatialIndex, centre: any, radius: number): quire.Entity[]
---@field in_box fun(self: quire.SpatialIndex, low: any, high: any): quire.Entity[]
---@field nearest fun(self: quire.SpatialIndex, centre: any, count: integer): quire.Entity[]
---@field each_pair fun(self: quire.SpatialIndex, radius: number): fun(): quire.Entity, quire.Entity

---@class quire.Random
---@field uniform fun(self: quire.Random, low: number, high: number): number
---@field integer fun(self: quire.Random, low: integer, high: integer): integer
---@field chance fun(self: quire.Random, p: number): boolean

---@class quire.Notice
---@field event any
---@field origin quire.Entity
---@field current quire.Entity
---@field stop fun(self: quire.Notice)

---@class quire.Connection
---@field disconnect fun(self: quire.Connection): boolean

---@class quire.Record
---@field archetype integer
---@field components string[]
---@field page integer
---@field row integer

---@class quire.Prefab

---@class quire.Mod
---@field name string
---@field reloaded boolean
mod = {}

---@class quire.World
---@field spawn fun(self: quire.World, components?: quire.Components|string, overrides?: quire.Components): quire.Entity
---@field spawn_at fun(self: quire.World, id: quire.Entity, components?: quire.Components|string, overrides?: quire.Components): quire.Entity?, string?
---@field despawn fun(self: quire.World, e: quire.Entity): boolean
---@field alive fun(self: quire.World, e?: quire.Entity): boolean
---@field detached fun(self: quire.World, e?: quire.Entity): boolean
---@field size fun(self: quire.World): integer
---@field generation fun(self: quire.World, e: quire.Entity): integer
---@field id fun(self: quire.World, index: integer, generation?: integer): quire.Entity
---@field record fun(self: quire.World, e: quire.Entity): quire.Record?
---@field add fun(self: quire.World, e: quire.Entity, name: quire.Name): boolean
---@field remove fun(self: quire.World, e: quire.Entity, ...: quire.Name): boolean
---@field has fun(self: quire.World, e: quire.Entity, ...: quire.Name): boolean
---@field components fun(self: quire.World, e: quire.Entity): string[]
---@field component fun(self: quire.World, name: string, declaration?: quire.Declaration): string
---@field copy fun(self: quire.World, value: any): any
---@field enum fun(self: quire.World, name: string): table<string, integer>
---@field count fun(self: quire.World, ...: quire.Term): integer
---@field prepare fun(self: quire.World, ...: quire.Term): quire.Query
---@field watch fun(self: quire.World, ...: quire.Term): quire.Watch
---@field pool fun(self: quire.World, name: quire.Name): quire.Pool
---@field pools fun(self: quire.World): string[]
---@field group fun(self: quire.World, ...: quire.Name): quire.Pool
---@field sorted_index fun(self: quire.World, name: quire.Name, field?: string): quire.SortedIndex
---@field spatial_index fun(self: quire.World, name: quire.Name, field?: string): quire.SpatialIndex
---@field relate fun(self: quire.World, relation: quire.Name, source: quire.Entity, target: quire.Entity, value?: any): boolean?, string?
---@field unrelate fun(self: quire.World, relation: quire.Name, source: quire.Entity, target: quire.Entity): boolean
---@field related fun(self: quire.World, relation: quire.Name, source: quire.Entity, target: quire.Entity): boolean
---@field target fun(self: quire.World, relation: quire.Name, e: quire.Entity): quire.Entity?
---@field targets fun(self: quire.World, relation: quire.Name, e: quire.Entity): quire.Entity[]
---@field sources fun(self: quire.World, relation: quire.Name, e: quire.Entity): quire.Entity[]
---@field find fun(self: quire.World, parent_or_path: quire.Entity|string, path?: string): quire.Entity?
---@field path fun(self: quire.World, e: quire.Entity): string?
---@field capture fun(self: quire.World, e: quire.Entity): quire.Prefab, string?
---@field instantiate fun(self: quire.World, prefab: quire.Prefab|string, overrides?: quire.Components): quire.Entity
---@field system fun(self: quire.World, stage: string, name: string, access: quire.Access, run: fun(dt: number, tick: integer))
---@field remove_resource fun(self: quire.World, name: quire.Name): boolean
---@field observe fun(self: quire.World, name: quire.Name, e: quire.Entity|fun(notice: quire.Notice), observer?: fun(notice: quire.Notice)): quire.Connection
---@field notify fun(self: quire.World, e: quire.Entity, name: quire.Name, event?: any): boolean
---@field cause fun(self: quire.World): "call"|"restore"|"load"|"merge"|"instantiate"|"replication"|"detach"|"attach"
---@field random fun(self: quire.World, ...: integer): quire.Random
world = {}

---@param e quire.Entity
---@return integer
---@overload fun(self: quire.World, name: quire.Name, field?: string): quire.Index
function world:index(e) end

---@param e quire.Entity
---@param name quire.Name
---@return any value
---@return quire.Entity? owner Only from `inherited`.
---@each get
function world:get(e, name) end
world.inherited = world.get

---@param e quire.Entity
---@param name quire.Name|quire.Components
---@param value? any
---@return boolean
---@each set
function world:set(e, name, value) end

---@param relation quire.Name
---@param source quire.Entity
---@param target quire.Entity
---@return any
---@each link
function world:link(relation, source, target) end

---@param name quire.Name
---@return any
---@each resource
function world:resource(name) end

---@param name quire.Name
---@param value? any
---@each send
function world:send(name, value) end
world.set_resource = world.send

---@param name quire.Name
---@return any[]
---@each events
function world:events(name) end

---@param name quire.Name
---@param hook fun(e: quire.Entity, value: any)
---@return quire.Connection
---@each on_add
function world:on_add(name, hook) end
world.on_replace = world.on_add
world.on_set = world.on_add
world.on_remove = world.on_add

---@param ... quire.Term
---@return fun(): quire.Entity, ...
---@each query
function world:query(...) end

---@param ... quire.Term
---@return fun(): quire.Column, ...
---@each columns
function world:columns(...) end
)lua";

}  // namespace quire::detail::scripting
