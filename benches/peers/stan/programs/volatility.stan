// Non-centred, as in Stan's user's guide, with the normal likelihood written out.
data {
  int T;
  vector[T] y;
}
transformed data {
  vector[T] squares = square(y);
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi;
  real<lower=0> sigma;
  vector[T] z;
}
transformed parameters {
  vector[T] h = sigma * z;
  h[1] /= sqrt(1 - square(phi));
  for (t in 2:T) h[t] = fma(phi, h[t - 1], h[t]);
  h += mu;
}
model {
  mu ~ cauchy(0, 10);
  sigma ~ cauchy(0, 5);
  z ~ std_normal();
  target += -0.5 * (sum(h) + dot_product(squares, exp(-h)));
}
