// An outer product, for which stanc can use its faster layout.
data {
  int I;
  int J;
  array[I, J] int y;
}
transformed data {
  array[I * J] int answers = to_array_1d(y);
  vector[J] ones = ones_vector(J);
}
parameters {
  real mu_b;
  real<lower=0> sigma_a, sigma_b;
  vector[I] z_a, b;
  vector[J] theta;
}
transformed parameters {
  vector[I] a = exp(sigma_a * z_a);
}
model {
  mu_b ~ normal(0, 5);
  sigma_a ~ std_normal();
  sigma_b ~ normal(0, 2);
  z_a ~ std_normal();
  b ~ normal(mu_b, sigma_b);
  theta ~ std_normal();
  answers ~ bernoulli_logit(to_vector(theta * a' - ones * (a .* b)'));
}
