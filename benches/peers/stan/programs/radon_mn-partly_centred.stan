// The intercepts are centred, since the data say much about them.
data {
  int N;
  int J;
  array[N] int county_idx;
  vector[N] floor_measure, log_radon;
}
parameters {
  real mu_a, mu_b;
  real<lower=0> sigma_a, sigma_b, sigma_y;
  vector[J] a, z_b;
}
transformed parameters {
  vector[J] b = mu_b + sigma_b * z_b;
}
model {
  mu_a ~ normal(0, 10);
  mu_b ~ normal(0, 10);
  sigma_a ~ std_normal();
  sigma_b ~ std_normal();
  sigma_y ~ std_normal();
  a ~ normal(mu_a, sigma_a);
  z_b ~ std_normal();
  log_radon ~ normal(a[county_idx] + b[county_idx] .* floor_measure, sigma_y);
}
