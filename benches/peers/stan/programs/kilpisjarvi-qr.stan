// The predictor is standardised, which is the QR decomposition of one column and an intercept.
data {
  int N;
  vector[N] x, y;
  real pmualpha, psalpha, pmubeta, psbeta;
}
transformed data {
  real centre = mean(x), spread = sd(x);
  matrix[N, 1] Q = to_matrix((x - centre) / spread);
}
parameters {
  real level, slope;
  real<lower=0> sigma;
}
transformed parameters {
  real beta = slope / spread;
  real alpha = level - beta * centre;
}
model {
  alpha ~ normal(pmualpha, psalpha);
  beta ~ normal(pmubeta, psbeta);
  y ~ normal_id_glm(Q, level, [slope]', sigma);
}
