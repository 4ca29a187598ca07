// # Objects and fields
Particle[] particles = new Particle[100];
Arrays.setAll(particles, at -> new Particle());
particles[7].speed = 3;
gpu.launch(() -> advance(particles, 2)).get();
assertEquals(6, particles[7].position);
