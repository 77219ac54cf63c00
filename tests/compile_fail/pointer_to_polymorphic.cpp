// expect: quire: this type cannot be a field
#include <quire/quire.hpp>

struct Shape {
  virtual ~Shape() = default;
  QUIRE_FRIEND(Shape);
};
QUIRE_FIELDS(Shape, ());

struct Body {
  std::unique_ptr<Shape> shape;
};

#ifdef QUIRE_COMPILE_OK
QUIRE_FIELDS(Body, (QUIRE_SKIP(shape)));
#else
QUIRE_FIELDS(Body, (shape));
#endif
