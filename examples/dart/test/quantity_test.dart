import '../lib/pantry.dart';

void main() {
  final flour = Quantity.parse('250 g');
  assert(flour.unit == Unit.gram && (flour * 2).amount == 0x1F4);
  assert(!(flour - flour).isPositive);
}
