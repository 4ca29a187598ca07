// # Keeping objects on the device
class State {
    int token;
    int[] x = new int[100];
}

class Model {
    int[] weights = new Random(1).ints(100).toArray();

    int forward(State state, int position) {
        int sum = 0;
        for (int i = 0; i < weights.length; i++) {
            state.x[i] += weights[i] * state.token + position;
            sum += state.x[i];
        }
        return sum;
    }
}

Model model = new Model();
State state = new State();
// ...
State expected = new State();
for (int at = 0; at < 100; at++) expected.token = model.forward(expected, at);
assertArrayEquals(expected.x, state.x);
assertEquals(800, gpu.stats().bytesToDevice());
