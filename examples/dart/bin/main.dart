#!/usr/bin/env dart

import '../lib/pantry.dart';

Future<void> main(List<String> arguments) async {
  final pantry = Pantry()
    ..add('flour', const Quantity(1_500, Unit.gram))
    ..add('milk', const Quantity(0.25, Unit.litre));
  final servings = int.tryParse(arguments.firstOrNull ?? '') ?? 4;

  await for (final line in pantry.shoppingList(crepes.scaledTo(servings))) {
    print(line);
  }
}
