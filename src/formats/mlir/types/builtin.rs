//! The rules for the insides of builtin types and attributes, beyond their grammar.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::cursor::{Cursor, Read};
use super::structure::{Signedness, Structure, structure};
use super::{Container, Dimension, Layout, is_scalar_name, named};
use crate::formats::mlir::{lex, literal};

type Sizes = SmallVec<[i64; 4]>;

/// The names in one dictionary. Most have few.
#[derive(Default)]
pub(super) struct Keys<'a>(SmallVec<[&'a [u8]; 16]>, FxHashSet<&'a [u8]>);

impl<'a> Keys<'a> {
    /// Tells whether the name is new.
    pub(super) fn insert(&mut self, key: &'a [u8]) -> bool {
        if self.0.contains(&key) {
            return false;
        }
        if self.0.len() == self.0.inline_size() {
            return self.1.insert(key);
        }
        self.0.push(key);
        true
    }
}

/// What the type `spelling` is, if it is a builtin scalar.
fn scalar(spelling: &str) -> Option<&'static Structure> {
    is_scalar_name(spelling.as_bytes()).then(|| structure(named(spelling)))
}

/// The same, or if it is a complex number of one.
fn element_structure(spelling: &str) -> Option<&'static Structure> {
    let part = spelling.strip_prefix("complex<").and_then(|rest| rest.strip_suffix('>'));
    scalar(part.unwrap_or(spelling)).map(|_| structure(named(spelling)))
}

fn complex_part(complex: &Structure) -> Option<&'static Structure> {
    if let &Structure::Complex(part) = complex { Some(structure(part)) } else { None }
}

fn is_of_dialect(ty: &str) -> bool {
    ty.starts_with('!') && ty.contains('.') && !ty.starts_with("!builtin.")
}

fn is_float_literal(text: &str) -> bool {
    text.starts_with(|first: char| first == '-' || first.is_ascii_digit()) && text.contains('.')
}

/// Whether the integer `digits` is a value of `width` bits.
fn fits(digits: &str, width: u32, sign: Signedness) -> bool {
    let Some(value) = literal::number(digits).map(i128::from).filter(|_| width <= 64) else {
        return width > 4096 || literal::integer(digits, width).is_some();
    };
    let half = (1_i128 << width) / 2;
    value == 0
        || match sign {
            Signedness::Signless => (-half..2 * half).contains(&value),
            Signedness::Signed => (-half..half).contains(&value),
            Signedness::Unsigned => (0..2 * half).contains(&value),
        }
}

impl Cursor<'_> {
    /// What is between the angles of a tensor, a memref or a vector.
    pub(super) fn shaped(&mut self, container: Container) -> Read {
        let mut rank = 0;
        let is_ranked = self.dimensions(container, |_| rank += 1)?;
        self.element_type(Some(container))?;
        let most = match container {
            Container::Vector => 0,
            Container::Tensor => usize::from(is_ranked),
            Container::MemRef => usize::MAX,
        };
        let mut has_space = false;
        for _ in 0..most {
            if !self.eat(",") {
                break;
            }
            let start = *self;
            let attribute = self.attribute()?;
            if has_space {
                return start.invalid_type("a memref has one memory space, which comes last");
            }
            let text = self.slice(attribute);
            let layout_rank = match Layout::of_attribute(text) {
                Some(Layout::Strided { strides, .. }) => strides.len(),
                Some(Layout::Map(map)) => map.dims,
                _ if container != Container::MemRef || text.starts_with('#') => continue,
                _ if text.starts_with(['[', '@', '(', '!']) || is_float_literal(text) => {
                    return start.invalid_type("this attribute cannot be a memory space");
                }
                _ => {
                    has_space = true;
                    continue;
                }
            };
            if container == Container::MemRef && (layout_rank != rank || !is_ranked) {
                return start.invalid_type("the layout has another rank than the memref");
            }
        }
        Ok(())
    }

    /// The element type of `container`, or else of a complex number.
    pub(super) fn element_type(&mut self, container: Option<Container>) -> Read {
        let (start, span) = (*self, self.ty()?);
        let is_valid = match &self.text[start.at..lex::word_end(self.text, start.at)] {
            b"tensor" | b"tuple" | b"none" => false,
            b"memref" => container == Some(Container::MemRef),
            b"vector" | b"complex" => {
                matches!(container, Some(Container::MemRef | Container::Tensor))
            }
            b"index" => container.is_some(),
            _ if container.is_none() => {
                !self.slice(span).starts_with(['(']) && !is_of_dialect(self.slice(span))
            }
            _ => self.text[span.start as usize] != b'(',
        };
        if is_valid { Ok(()) } else { start.invalid_type("this type cannot be an element here") }
    }

    /// What follows the `keyword` of a dense array, a layout, an affine map or an integer set.
    pub(super) fn builtin_attribute(&mut self, keyword: &[u8]) -> Read {
        if keyword == b"strided" {
            return self.strided_layout().map(drop);
        }
        self.expect("<")?;
        match keyword {
            b"affine_map" => drop(self.affine_map()?),
            b"affine_set" => drop(self.integer_set()?),
            _ => {
                let ty = self.ty()?;
                let element = scalar(self.slice(ty));
                match element {
                    Some(&(Structure::Integer { width, .. } | Structure::Float { width, .. }))
                        if width != 1 && width % 8 != 0 =>
                    {
                        return self
                            .invalid_attribute("the elements of an array must be whole bytes");
                    }
                    Some(Structure::Integer { .. } | Structure::Float { .. }) => {}
                    None if self.slice(ty).starts_with('!') => {}
                    _ => return self.invalid_attribute("an array holds integers or floats"),
                }
                let mut separator = ":";
                while self.eat(separator) {
                    self.scalar_value(element)?;
                    separator = ",";
                }
            }
        }
        self.expect(">")
    }

    /// Checks the attribute at the cursor against the type `ty` that follows it.
    pub(crate) fn check_value(mut self, ty: &str) -> Read {
        match self.peek() {
            b'-' | b'0'..=b'9' if ty.starts_with('!') => Ok(()),
            b'-' | b'0'..=b'9' => match scalar(ty) {
                None | Some(Structure::None | Structure::Token) => {
                    self.invalid_attribute("a number needs an integer, index or float type")
                }
                element => self.scalar_value(element),
            },
            _ if self.eat("dense") => self.dense(ty),
            _ if self.eat("sparse") => self.sparse(ty),
            _ if self.eat("dense_resource") && scalar(ty).is_some() => {
                self.invalid_attribute("elements need a shaped type")
            }
            _ => Ok(()),
        }
    }

    /// A number or a truth value of the type `element`, or of any if that is not known.
    fn scalar_value(&mut self, element: Option<&Structure>) -> Read {
        let start = *self;
        if self.eat("true") || self.eat("false") {
            return match element {
                None | Some(Structure::Integer { width: 1, .. }) => Ok(()),
                _ => start.invalid_attribute("`true` and `false` are values of `i1`"),
            };
        }
        let span = self.number()?;
        let digits = self.slice(span);
        let rule = match element {
            Some(Structure::Integer { .. } | Structure::Index) if digits.contains('.') => {
                "an integer type takes no floating-point value"
            }
            Some(&Structure::Integer { width, sign }) if !fits(digits, width, sign) => {
                "this number does not fit its type"
            }
            Some(Structure::Index) if !fits(digits, 64, Signedness::Signless) => {
                "this number does not fit its type"
            }
            Some(Structure::Float { .. }) if !digits.contains(['.', 'x']) => {
                "a floating-point value needs a decimal point"
            }
            Some(&Structure::Float { width, .. })
                if digits.contains('x') && !fits(digits, width, Signedness::Unsigned) =>
            {
                "these bits do not fit their type"
            }
            _ => return Ok(()),
        };
        start.invalid_attribute(rule)
    }

    /// The sizes and the element type of `ty`, which is the type of some elements. `None` if it is an
    /// alias or a dialect's.
    fn elements_type<'t>(&self, ty: &'t str) -> Read<Option<(Sizes, &'t str)>> {
        let (start, mut sizes) = (*self, SmallVec::<[Option<i64>; 4]>::new());
        let Some((container, inner)) = ty.split_once('<').filter(|_| !ty.starts_with('!')) else {
            return if ty.starts_with('!') {
                Ok(None)
            } else {
                start.invalid_attribute("elements need a shaped type")
            };
        };
        let container = if container == "vector" { Container::Vector } else { Container::Tensor };
        let mut shape = Cursor::new(inner.as_bytes(), 0);
        let is_ranked = shape.dimensions(container, |size| {
            sizes.push(match size {
                Dimension::Static(size) | Dimension::Scalable(size) => Some(size),
                Dimension::Dynamic => None,
            });
        });
        let sizes = sizes.into_iter().collect::<Option<Sizes>>();
        let Some(sizes) = sizes.filter(|_| is_ranked.is_ok_and(|is_ranked| is_ranked)) else {
            return start.invalid_attribute("elements need a type of static shape");
        };
        Ok(Some((sizes, shape.ty().map_or("", |span| shape.slice(span)))))
    }

    /// What follows the keyword of `sparse<[[0, 1]], [5]> : tensor<2x2xi32>`.
    fn sparse(&mut self, ty: &str) -> Read {
        let Some((sizes, element)) = self.elements_type(ty)? else { return Ok(()) };
        self.expect("<")?;
        let mut count = 0;
        if !self.eat("[") || self.peek() != b'[' {
            return Ok(());
        }
        self.list("]", |cursor| {
            let (start, mut index) = (*cursor, Sizes::new());
            cursor.expect("[")?;
            cursor.list("]", |cursor| {
                let span = cursor.integer()?;
                index.push(literal::number(cursor.slice(span)).unwrap_or(-1));
                Ok(())
            })?;
            count += 1;
            let is_inside = index.len() == sizes.len()
                && index.iter().zip(&sizes).all(|(at, &size)| (0..size).contains(at));
            if is_inside {
                Ok(())
            } else {
                start.invalid_attribute("this index is outside the type")
            }
        })?;
        self.expect(",")?;
        if self.peek() == b'[' {
            self.dense_rows(&[count], element_structure(element))
        } else {
            Ok(())
        }
    }

    /// What follows the keyword of `dense<[1, 2]> : tensor<2xi32>`.
    fn dense(&mut self, ty: &str) -> Read {
        let Some((sizes, element)) = self.elements_type(ty)? else { return Ok(()) };
        let element = element_structure(element);
        self.expect("<")?;
        match self.peek() {
            b'>' if sizes.contains(&0) => Ok(()),
            b'>' => self.invalid_attribute("the type has elements, but none are given"),
            b'[' => self.dense_rows(&sizes, element),
            b'"' => self.dense_bytes(&sizes, element),
            _ => self.dense_rows(&[], element),
        }
    }

    fn dense_rows(&mut self, sizes: &[i64], element: Option<&Structure>) -> Read {
        let start = *self;
        let wrong_shape =
            || start.invalid_attribute("the elements have another shape than their type");
        match (sizes.split_first(), self.peek()) {
            (Some((&size, inner)), b'[') => {
                let mut count = 0;
                self.expect("[")?;
                self.list("]", |cursor| {
                    count += 1;
                    cursor.nested(|cursor| cursor.dense_rows(inner, element)).map(drop)
                })?;
                if count == size { Ok(()) } else { wrong_shape() }
            }
            (Some(_), _) | (None, b'[') => wrong_shape(),
            (None, _) if matches!(element, Some(Structure::Complex(_))) => {
                let part = element.and_then(complex_part);
                self.expect("(")?;
                self.scalar_value(part)?;
                self.expect(",")?;
                self.scalar_value(part)?;
                self.expect(")")
            }
            (None, b'(') if element.is_none() => self.brackets("(").map(drop),
            (None, b'"') if element.is_none() => self.string().map(drop),
            (None, b'-' | b'0'..=b'9') => self.scalar_value(element),
            // A newer MLIR takes any attribute as an element of a dialect's type.
            (None, _) if element.is_none() => self.attribute().map(drop),
            (None, _) => self.scalar_value(element),
        }
    }

    /// The elements as a hexadecimal string, which holds one of them or all.
    fn dense_bytes(&mut self, sizes: &[i64], element: Option<&Structure>) -> Read {
        let (start, span) = (*self, self.string()?);
        let bytes = match element {
            Some(&(Structure::Integer { width, .. } | Structure::Float { width, .. }))
                if width.is_multiple_of(8) && width.is_power_of_two() =>
            {
                i64::from(width / 8)
            }
            _ => return Ok(()),
        };
        let all = sizes.iter().fold(bytes, |product, &size| product.saturating_mul(size));
        let digits = span.range().len() as i64 - "\"0x\"".len() as i64;
        let is_valid =
            self.text[start.at..].starts_with(b"\"0x") && [bytes, all].contains(&(digits / 2));
        if is_valid {
            Ok(())
        } else {
            start.invalid_attribute("the bytes have another size than their type")
        }
    }
}
