// Five classical Runge-Kutta steps a year, as on ergodic's side.
data {
  int N;
  array[N] real ts;
  vector[2] y_init;
  array[N] vector[2] y;
}
transformed data {
  real h = 0.2;
  matrix[N + 1, 2] counts;
  counts[1] = log(y_init)';
  for (n in 1:N) counts[n + 1] = log(y[n])';
}
parameters {
  vector<lower=0>[4] theta;
  vector<lower=0>[2] z_init, sigma;
}
model {
  real a = theta[1], b = -theta[2], c = -theta[3], d = theta[4], u = z_init[1], v = z_init[2];
  matrix[N + 1, 2] z;
  z[1] = z_init';
  for (n in 1:N) {
    for (s in 1:5) {
      real du1 = fma(b, v, a) * u, dv1 = fma(d, u, c) * v;
      real u2 = fma(h / 2, du1, u), v2 = fma(h / 2, dv1, v);
      real du2 = fma(b, v2, a) * u2, dv2 = fma(d, u2, c) * v2;
      real u3 = fma(h / 2, du2, u), v3 = fma(h / 2, dv2, v);
      real du3 = fma(b, v3, a) * u3, dv3 = fma(d, u3, c) * v3;
      real u4 = fma(h, du3, u), v4 = fma(h, dv3, v);
      real du4 = fma(b, v4, a) * u4, dv4 = fma(d, u4, c) * v4;
      u = fma(h / 6, fma(2, du2 + du3, du1 + du4), u);
      v = fma(h / 6, fma(2, dv2 + dv3, dv1 + dv4), v);
    }
    z[n + 1, 1] = u;
    z[n + 1, 2] = v;
  }
  theta ~ normal([1, 0.05, 1, 0.05], [0.5, 0.05, 0.5, 0.05]);
  z_init ~ lognormal(log(10), 1);
  sigma ~ lognormal(-1, 1);
  for (k in 1:2) counts[:, k] ~ normal(log(z[:, k]), sigma[k]);
}
