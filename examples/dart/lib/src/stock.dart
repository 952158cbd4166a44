import 'quantity.dart';
import 'recipe.dart';

class Pantry {
  final _shelves = <String, Quantity>{};

  void add(String item, Quantity quantity) => _shelves[item] = quantity;

  /// A heading, then one line for each thing that [recipe] still lacks.
  Stream<String> shoppingList(Recipe recipe) async* {
    yield '''
${recipe.name} for ${recipe.servings == 1 ? 'one' : '${recipe.servings} people'}:''';
    for (final MapEntry(key: item, value: needed) in recipe.needs.entries) {
      /* What is not on a shelf /* at all */ is needed in full. */
      final lacking = needed - (_shelves[item] ?? needed * 0);
      if (lacking.isPositive) yield '  $item: $lacking';
    }
  }
}
