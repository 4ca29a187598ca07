// What the first program has, for the steps that are pasted into it.
static float[] toFahrenheit(float[] celsius) {
    float[] fahrenheit = new float[celsius.length];
    for (int i = 0; i < celsius.length; i++) fahrenheit[i] = celsius[i] * 1.8f + 32;
    return fahrenheit;
}

float[] readings = new float[365 * 24];
for (int hour = 0; hour < readings.length; hour++) readings[hour] = hour * 7919 % 400 / 10f - 10;
