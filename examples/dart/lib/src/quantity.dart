enum Unit {
  gram('g'),
  litre('l'),
  piece('×');

  const Unit(this.symbol);
  final String symbol;
}

/// An amount of something, such as `250 g`.
final class Quantity {
  const Quantity(this.amount, this.unit);

  factory Quantity.parse(String text) {
    final match = RegExp(r'^([\d.]+)\s*(\S+)$').firstMatch(text);
    if (match == null) throw FormatException('Not a quantity: "$text"');
    final unit = Unit.values.firstWhere((unit) => unit.symbol == match[2]);
    return Quantity(num.parse(match[1]!), unit);
  }

  final num amount;
  final Unit unit;

  bool get isPositive => amount > 1e-9;

  Quantity operator *(num factor) => Quantity(amount * factor, unit);

  Quantity operator -(Quantity other) {
    assert(unit == other.unit, 'Cannot take ${other.unit.name} from ${unit.name}');
    return Quantity(amount - other.amount, unit);
  }

  @override
  String toString() => switch (unit) {
    Unit.piece => '${amount.ceil()} ${unit.symbol}',
    _ => '$amount ${unit.symbol}',
  };
}
