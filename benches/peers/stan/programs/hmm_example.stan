data {
  int N;
  vector[N] y;
}
parameters {
  simplex[2] theta1, theta2;
  positive_ordered[2] mu;
}
model {
  matrix[2, N] emissions = -0.5 * square([y' - mu[1], y' - mu[2]]);
  mu ~ normal([3, 10], 1);
  target += hmm_marginal(emissions, [theta1', theta2'], [0.5, 0.5]');
}
