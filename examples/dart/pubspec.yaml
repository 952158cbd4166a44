name: pantry
description: A small Dart package for ringfeed's examples to read.
publish_to: none
environment:
  sdk: ^3.6.0
