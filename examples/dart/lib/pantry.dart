/// Works out what to buy for a recipe.
library;

export 'src/quantity.dart';
export 'src/recipe.dart';
export 'src/stock.dart';
