#version 450

// Both come straight from the mirror's buffers.
layout(location = 0) in vec3 position;
layout(location = 1) in float glow;

layout(push_constant) uniform Exposure { float exposure; };
layout(location = 0) out vec3 colour;

void main() {
  gl_Position = vec4(position.x, 0.62 * position.y + 0.8 * position.z, 0.5, 1.0);
  gl_PointSize = 1.0;
  colour = exposure * mix(vec3(0.2, 0.4, 1.0), vec3(1.0, 0.55, 0.2), clamp(glow, 0.0, 1.0));
}
