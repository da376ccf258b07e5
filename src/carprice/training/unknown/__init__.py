"""Learn what the model needs in order to average over unknown fields."""
