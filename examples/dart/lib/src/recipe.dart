import 'quantity.dart';

typedef Recipe = ({String name, int servings, Map<String, Quantity> needs});

const Recipe crepes = (
  name: 'Crêpes',
  servings: 4,
  needs: {
    'flour': Quantity(250, Unit.gram),
    'milk': Quantity(.5, Unit.litre),
    'eggs': Quantity(4, Unit.piece), // Large ones.
  },
);

extension Scaling on Recipe {
  Recipe scaledTo(int count) => (
    name: name,
    servings: count,
    needs: {
      for (final MapEntry(:key, :value) in needs.entries)
        key: value * (count / servings),
    },
  );
}
