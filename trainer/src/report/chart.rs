//! Axes for an inline SVG plot.

use maud::{Markup, html};

const LEFT: f64 = 52.0;
const RIGHT: f64 = 386.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 252.0;

pub struct Axis {
    pub title: &'static str,
    pub range: [f64; 2],
    pub ticks: Vec<(f64, String)>,
    /// Spreads out the low end.
    pub square_root: bool,
}

impl Axis {
    pub fn shares(title: &'static str, ticks: &[f64]) -> Self {
        let ticks: Vec<_> = ticks
            .iter()
            .map(|&tick| (tick, format!("{}%", crate::text::number(100.0 * tick, 3))))
            .collect();
        Self {
            title,
            range: [0.0, ticks.last().map_or(1.0, |last| last.0)],
            ticks,
            square_root: false,
        }
    }

    /// With round ticks.
    pub fn over(title: &'static str, [low, high]: [f64; 2]) -> Self {
        let power = 10f64.powf(((high - low) / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|step| (high - low) / step <= 7.0)
            .unwrap_or(power);
        let ticks = (0..8)
            .map(|index| ((low / step).ceil() + f64::from(index)) * step)
            .filter(|&tick| tick <= high);
        Self {
            title,
            range: [low, high],
            ticks: ticks.map(|tick| (tick, crate::text::number(tick, 4))).collect(),
            square_root: false,
        }
    }

    fn share(&self, value: f64) -> f64 {
        let share = ((value - self.range[0]) / (self.range[1] - self.range[0])).clamp(0.0, 1.0);
        if self.square_root { share.sqrt() } else { share }
    }
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
}

impl Chart {
    pub fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [LEFT + self.x.share(x) * (RIGHT - LEFT), BOTTOM - self.y.share(y) * (BOTTOM - TOP)]
            .map(|at| at.round())
    }

    pub fn line(&self, class: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Markup {
        let mut placed: Vec<[f64; 2]> = points.into_iter().map(|point| self.place(point)).collect();
        placed.dedup();
        let points: String = placed.iter().map(|[x, y]| format!("{x},{y} ")).collect();
        html! { polyline class=(class) points=(points) {} }
    }

    pub fn dot(&self, class: &str, point: [f64; 2], radius: f64) -> Markup {
        let [x, y] = self.place(point);
        html! { circle class=(class) cx=(x) cy=(y) r=(radius) {} }
    }

    pub fn figure(&self, title: Markup, caption: Markup, marks: Markup) -> Markup {
        html! {
            figure {
                h3 { (title) }
                svg viewBox="0 0 404 296" role="img"
                    aria-label={ (self.y.title) " against " (self.x.title) } {
                    @for (tick, label) in &self.x.ticks {
                        @let x = self.place([*tick, 0.0])[0];
                        line.grid x1=(x) x2=(x) y1=(TOP) y2=(BOTTOM) {}
                        text x=(x) y=(BOTTOM + 16.0) text-anchor="middle" { (label) }
                    }
                    @for (tick, label) in &self.y.ticks {
                        @let y = self.place([0.0, *tick])[1];
                        line.grid x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) {}
                        text x=(LEFT - 5.0) y=(y + 4.0) text-anchor="end" { (label) }
                    }
                    text x=((LEFT + RIGHT) / 2.0) y="289" text-anchor="middle" { (self.x.title) }
                    text transform="translate(11 132) rotate(-90)" text-anchor="middle" {
                        (self.y.title)
                    }
                    (marks)
                }
                figcaption { (caption) }
            }
        }
    }
}
