"""From a `Spec` to the native engine."""
