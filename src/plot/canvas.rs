//! Shapes and text at places in pixels: the only file that names plotters.

use plotters::prelude::{
    Color, DrawingBackend, FontTransform, IntoFont, RGBColor, SVGBackend, ShapeStyle,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Svg;

pub(super) type Colour = RGBColor;
pub(super) type Xy = (f64, f64);

/// Okabe and Ito's colours, which people with any common colour blindness can tell apart. Grey
/// replaces their yellow, which is faint on a pale ground.
pub(super) const PALETTE: [Colour; 8] = [
    BLUE,
    RGBColor(0xE6, 0x9F, 0x00),
    RGBColor(0x00, 0x9E, 0x73),
    RGBColor(0xCC, 0x79, 0xA7),
    SKY,
    VERMILION,
    RGBColor(0x00, 0x00, 0x00),
    RGBColor(0x99, 0x99, 0x99),
];
pub(super) const BLUE: Colour = RGBColor(0x00, 0x72, 0xB2);
pub(super) const SKY: Colour = RGBColor(0x56, 0xB4, 0xE9);
pub(super) const VERMILION: Colour = RGBColor(0xD5, 0x5E, 0x00);
pub(super) const INK: Colour = RGBColor(0x22, 0x22, 0x22);
pub(super) const GREY: Colour = RGBColor(0x66, 0x66, 0x66);
pub(super) const SILVER: Colour = RGBColor(0xC4, 0xC4, 0xC4);
pub(super) const MIST: Colour = RGBColor(0xF2, 0xF3, 0xF5);
pub(super) const WHITE: Colour = RGBColor(0xFF, 0xFF, 0xFF);

/// Sizes of text, in pixels.
pub(super) const SMALL: f64 = 11.0;
pub(super) const LARGE: f64 = 13.0;

/// Plotters rounds to whole units, so a pixel is several of them, which keeps curves smooth.
const UNITS: f64 = 4.0;

/// The room about the panels, in pixels. That on the left and below holds labels.
pub(super) const LEFT: f64 = 92.0;
const BELOW: f64 = 62.0;
const RIGHT: f64 = 28.0;

const LEGEND_ROW: f64 = 20.0;
const LEGEND_MARGIN: f64 = 16.0;
const IN_MEMORY: &str = "writing to a string cannot fail";

/// How text lies about its place.
#[derive(Clone, Copy)]
pub(super) enum Align {
    Start,
    Middle,
    End,
    Upwards,
}

pub(super) type Legend = [(LegendKey, String)];

/// What a legend shows before an entry.
#[derive(Clone, Copy)]
pub(super) enum LegendKey {
    Line(Colour),
    Dashes(Colour),
    Block(Colour),
    Dot(Colour),
    Nothing,
}

pub(super) struct Canvas<'a> {
    backend: SVGBackend<'a>,
    /// The height of the legend, below which places are measured.
    top: f64,
}

/// Draws a picture whose panels together have this `size`, under a legend.
pub(super) fn picture(size: Xy, legend: &Legend, draw: impl FnOnce(&mut Canvas<'_>)) -> Svg {
    let width = (LEFT + size.0 + RIGHT).ceil();
    let mut next = (LEFT, LEGEND_MARGIN);
    let mut entries = Vec::new();
    for (key, text) in legend {
        let inset = if matches!(key, LegendKey::Nothing) { 0.0 } else { 23.0 };
        let length = inset + text_width(text, SMALL);
        if next.0 > LEFT && next.0 + length > width {
            next = (LEFT, next.1 + LEGEND_ROW);
        }
        entries.push((*key, text, next, inset));
        next.0 += length + 14.0;
    }
    let top = next.1 + LEGEND_MARGIN;
    let height = (top + size.1 + BELOW).ceil();

    let (mut text, size) = (String::new(), ((width * UNITS) as u32, (height * UNITS) as u32));
    let mut canvas = Canvas { backend: SVGBackend::with_string(&mut text, size), top: 0.0 };
    canvas.block((0.0, 0.0), (width, height), WHITE);
    for (key, text, (x, y), inset) in entries {
        match key {
            LegendKey::Line(colour) => canvas.line([(x, y), (x + 18.0, y)], colour, 3.0, 1.0),
            LegendKey::Dashes(colour) => canvas.dashes((x, y), 18.0, colour),
            LegendKey::Block(colour) => canvas.block((x, y - 5.0), (x + 18.0, y + 5.0), colour),
            LegendKey::Dot(colour) => canvas.dot((x + 12.0, y), 3.5, colour, 1.0),
            LegendKey::Nothing => {}
        }
        canvas.text(text, (x + inset, y), Align::Start, SMALL, INK);
    }
    canvas.top = top;
    draw(&mut canvas);
    canvas.backend.present().expect(IN_MEMORY);
    drop(canvas);

    // The view box stays in units. Pointed joins would overshoot the extremes of a trace.
    let in_units = format!(r#"width="{}" height="{}""#, size.0, size.1);
    let in_pixels = format!(r#"width="{width}" height="{height}" stroke-linejoin="round""#);
    Svg(text.replacen(&in_units, &in_pixels, 1))
}

impl Canvas<'_> {
    fn at(&self, (x, y): Xy) -> (i32, i32) {
        ((x * UNITS).round() as i32, ((y + self.top) * UNITS).round() as i32)
    }

    fn path(&self, points: impl IntoIterator<Item = Xy>) -> Vec<(i32, i32)> {
        let mut path: Vec<_> = points.into_iter().map(|point| self.at(point)).collect();
        path.dedup();
        path
    }

    pub fn line(
        &mut self,
        points: impl IntoIterator<Item = Xy>,
        colour: Colour,
        width: f64,
        opacity: f64,
    ) {
        let style = colour.mix(opacity).stroke_width((width * UNITS) as u32);
        match self.path(points)[..] {
            // A line of no length would not show.
            [only] => self.backend.draw_circle(only, 3 * UNITS as u32, &style, true),
            ref path => self.backend.draw_path(path.iter().copied(), &style),
        }
        .expect(IN_MEMORY);
    }

    /// A level dashed line, to the right.
    pub fn dashes(&mut self, (x, y): Xy, length: f64, colour: Colour) {
        for start in (0..length as usize).step_by(11).map(|start| start as f64) {
            self.line([(x + start, y), (x + length.min(start + 7.0), y)], colour, 1.0, 1.0);
        }
    }

    pub fn area(&mut self, outline: &[Xy], colour: Colour) {
        let path = self.path(outline.iter().copied());
        self.backend.fill_polygon(path, &ShapeStyle::from(colour)).expect(IN_MEMORY);
    }

    pub fn block(&mut self, top_left: Xy, bottom_right: Xy, colour: Colour) {
        let (from, to) = (self.at(top_left), self.at(bottom_right));
        self.backend.draw_rect(from, to, &ShapeStyle::from(colour), true).expect(IN_MEMORY);
    }

    pub fn dot(&mut self, centre: Xy, radius: f64, colour: Colour, opacity: f64) {
        let style = ShapeStyle::from(colour.mix((opacity * 100.0).round() / 100.0));
        let (centre, radius) = (self.at(centre), (radius * UNITS) as u32);
        self.backend.draw_circle(centre, radius, &style, true).expect(IN_MEMORY);
    }

    /// Text from a user goes through [`fitted`] first.
    pub fn text(&mut self, text: &str, place: Xy, align: Align, size: f64, colour: Colour) {
        let (anchor, turn) = match align {
            Align::Start => (HPos::Left, FontTransform::None),
            Align::Middle => (HPos::Center, FontTransform::None),
            Align::End => (HPos::Right, FontTransform::None),
            Align::Upwards => (HPos::Center, FontTransform::Rotate270),
        };
        // Plotters divides the size by 1.24.
        let font = ("sans-serif", size * UNITS * 1.24).into_font().transform(turn);
        let style = font.color(&colour).pos(Pos::new(anchor, VPos::Center));
        self.backend.draw_text(text, &style, self.at(place)).expect(IN_MEMORY);
    }
}

/// An estimate, since the viewer chooses the font.
pub(super) fn text_width(text: &str, size: f64) -> f64 {
    let is_wide = |letter: char| letter >= '\u{2E80}' || "MWmw@%".contains(letter);
    text.chars().map(|letter| if is_wide(letter) { size } else { 0.6 * size }).sum()
}

/// A user's name, shortened in the middle to fit in `room` pixels.
///
/// Plotters escapes markup, but passes on the characters that XML forbids, so these are spelt out.
pub(super) fn fitted(name: &str, size: f64, room: f64) -> String {
    let spell = |letter: char| match crate::io::is_unprintable(letter) {
        true => letter.escape_default().to_string(),
        false => letter.to_string(),
    };
    let letters: Vec<String> = name.chars().map(spell).collect();
    let fits = |text: &String| text_width(text, size) <= room;
    let ends = |kept: usize| {
        format!("{}…{}", letters[..kept].concat(), letters[letters.len() - kept..].concat())
    };
    let shortened = (1..=letters.len() / 2).map(ends).take_while(fits);
    Some(letters.concat()).filter(fits).or_else(|| shortened.last()).unwrap_or("…".to_owned())
}
