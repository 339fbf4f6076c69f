// The coefficients are sampled in the basis of a QR decomposition, as Stan's user's guide advises.
data {
  int N;
  vector[N] kid_score, mom_hs, mom_iq;
}
transformed data {
  matrix[N, 4] X = [ones_row_vector(N), mom_hs', mom_iq', (mom_hs .* mom_iq)']';
  matrix[N, 4] Q = qr_thin_Q(X) * sqrt(N - 1);
  matrix[4, 4] R_inverse = inverse(qr_thin_R(X) / sqrt(N - 1));
}
parameters {
  vector[4] rotated;
  real<lower=0> sigma;
}
model {
  sigma ~ cauchy(0, 2.5);
  kid_score ~ normal_id_glm(Q, 0, rotated, sigma);
}
generated quantities {
  vector[4] beta = R_inverse * rotated;
}
