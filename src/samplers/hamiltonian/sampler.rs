//! The one `Sampler` implementation that the three Hamiltonian types share.

/// Makes a `Sampler` of a type with a `target` and with [`Hamiltonian`] settings in the field named.
macro_rules! hamiltonian_sampler {
    ($sampler:ty, $($settings:tt).+) => {
        const _: () = {
            use $crate::error::Result;
            use $crate::samplers::hamiltonian::{Hamiltonian, Traveller};
            use $crate::samplers::{ChainRng, Identity, Report, Sampler, Tuning, Warmup};

            impl<T: $crate::target::GradientDensity> Sampler for $sampler {
                type Point = Vec<f64>;
                type State = Traveller;

                fn start(
                    &self,
                    point: Vec<f64>,
                    _: &mut ChainRng,
                    report: &mut Report,
                ) -> Result<Traveller> {
                    self.$($settings).+.start(&self.target, point, report)
                }

                fn step(
                    &self,
                    chain: &mut Traveller,
                    rng: &mut ChainRng,
                    report: &mut Report,
                ) -> Result<()> {
                    self.$($settings).+.step(&self.target, chain, rng, report)
                }

                #[inline]
                fn point<'a>(&self, chain: &'a Traveller) -> &'a Vec<f64> {
                    chain.point()
                }

                fn tune(
                    &self,
                    chain: &mut Traveller,
                    rng: &mut ChainRng,
                    report: &mut Report,
                ) -> Result<()> {
                    self.$($settings).+.tune(&self.target, chain, rng, report)
                }

                fn pool(&self, chains: &mut [&mut Traveller], warmup: Warmup) -> Result<Tuning> {
                    self.$($settings).+.pool(chains, warmup)
                }

                fn move_to(
                    &self,
                    chain: &mut Traveller,
                    point: &Vec<f64>,
                    _: &mut ChainRng,
                    report: &mut Report,
                ) -> Result<()> {
                    Hamiltonian::move_to(&self.target, chain, point, report)
                }

                fn spread(
                    &self,
                    chain: &mut Traveller,
                    rng: &mut ChainRng,
                    report: &mut Report,
                ) -> Result<()> {
                    self.$($settings).+.spread(&self.target, chain, rng, report)
                }

                fn identify(&self, point: &mut Vec<f64>, identity: &mut Identity) -> Result<()> {
                    self.$($settings).+.identify(&self.target, point, identity)
                }

                fn describe(&self, chain: &Traveller) -> Option<String> {
                    Some(self.$($settings).+.describe(chain))
                }
            }
        };
    };
}

pub(in crate::samplers) use hamiltonian_sampler;
