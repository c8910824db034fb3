//! Every number to which the shapes are tuned. docs/figures.md has the scores that they give.

pub struct Tuning {
    /// The cap on a site's estimated dimension. A higher estimate comes from chance, or from a distant clump
    /// whose sites are all about equally far away.
    pub most_dimensions: f32,
    /// How many nearest neighbours count as a site's immediate surroundings.
    pub close: usize,
    /// How many of the busiest addresses around a site have their weight capped at that of the next busiest.
    /// Otherwise one block of flats would be a step in density, and cut its blob into a core and a ring.
    pub busiest: usize,
    /// How many of its nearest neighbours a site is linked to. Pieces form and touch through these links.
    pub links: usize,
    /// A link counts as a gap when its length times this factor exceeds the spacing at its ends.
    pub gap: f32,
    /// The exponent by which a valley's depth is discounted as the dimension falls below 2. Chance leaves deeper
    /// valleys along a line than in a plane, where there is a way around them.
    pub line_power: f32,
    /// The `Basin::fill` from which a shape no longer counts as a ribbon.
    pub full: f32,
    /// The number of sites from which a ribbon is long enough for chance to leave a gap in it.
    pub long: f32,
    /// The fill below which both sides must lie to be joined across a gap in a long ribbon.
    pub thin: f32,
    /// How many neighbours each site is linked to, so that pieces touch across such a gap. The broad pass finds
    /// its saddles with as many.
    pub ribbon_links: usize,
    /// The sharp pass blurs away differences in spacing below this share of the radius.
    pub sharp_blur: f32,
    /// The depth at which a sharp valley separates its sides, measured from their mean level up to the saddle.
    pub sharp_depth: f32,
    /// How strongly a side's level favours its peak in the sharp pass; see `Basin::of_site`.
    pub sharp_lean: f32,
    /// The exponent by which a sharp valley's depth is discounted as its shape thins to a ribbon.
    pub sharp_ribbon_power: f32,
    /// The broad pass blurs away differences in spacing below this share of the radius.
    pub broad_blur: f32,
    /// The depth at which a broad valley separates its sides, measured from the sparser side's level.
    pub broad_depth: f32,
    /// How strongly a side's level favours its peak in the broad pass.
    pub broad_lean: f32,
    /// The exponent by which a broad valley's depth is discounted as its shape thins to a ribbon.
    pub broad_ribbon_power: f32,
    /// How often the broad pass averages each site's sparsity with its neighbours'.
    pub smoothings: usize,
    /// The allowance for sampling noise. If the smaller side has n sites, a broad valley must be deeper by this
    /// number divided by the square root of n.
    pub chance: f32,
    /// A *fringe* is a tail or a patch of noise beside a cluster. It has less than this share of the cluster's
    /// number of sites.
    pub fringe_share: f32,
    /// A fringe's level is sparser than its cluster's by more than this.
    pub fringe_contrast: f32,
    /// The quantile of a cluster's sparsities that counts as its typical level.
    pub typical: f32,
    /// A step in sparsity above the level. The tail is counted beyond one, two and four steps, and each count
    /// predicts the tail twice as far out.
    pub tail_step: f32,
    /// A site whose sparsity is more than this above the level is noise, with or without a floor.
    pub far: f32,
    /// How many standard deviations a tail's count may exceed its prediction by chance.
    pub deviations: f32,
    /// How many sites are unassigned for each that is proven to be floor. The proof undercounts: it misses the
    /// share that is put down to chance, and all floor sites near the core.
    pub gain: f32,
    /// A site that is this much less sparse than the floor's median site stands out from the floor, and stays.
    pub above_floor: f32,
    /// A cut may move by this share of the cluster's length to pass through a gap.
    pub leeway: f64,
}

pub const TUNING: Tuning = Tuning {
    most_dimensions: 3.0,
    close: 8,
    busiest: 2,
    links: 10,
    gap: 1.25,
    line_power: 2.4,
    full: 0.6,
    long: 400.0,
    thin: 0.2,
    ribbon_links: 14,
    sharp_blur: 0.13,
    sharp_depth: 0.165,
    sharp_lean: 2.0,
    sharp_ribbon_power: 0.4,
    broad_blur: 0.04,
    broad_depth: 0.09,
    broad_lean: 6.0,
    broad_ribbon_power: 1.4,
    smoothings: 2,
    chance: 0.7,
    fringe_share: 0.4,
    fringe_contrast: 0.3,
    typical: 0.4,
    tail_step: 0.25,
    far: 2.5,
    deviations: 2.0,
    gain: 4.0,
    above_floor: 1.1,
    leeway: 0.05,
};
