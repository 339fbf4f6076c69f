// The forward algorithm with rescaling, written out for two states.
data {
  int N;
  vector[N] y;
}
parameters {
  simplex[2] theta1, theta2;
  positive_ordered[2] mu;
}
model {
  vector[N] low = -0.5 * square(y - mu[1]);
  vector[N] ratio = exp(-0.5 * square(y - mu[2]) - low);
  vector[N] evidence;
  real first = 0.5, gap = theta1[1] - theta2[1];
  for (t in 1:N) {
    evidence[t] = fma(1 - first, ratio[t], first);
    first = fma(first / evidence[t], gap, theta2[1]);
  }
  mu ~ normal([3, 10], 1);
  target += sum(low) + sum(log(evidence));
}
