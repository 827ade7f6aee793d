//! JSON as a series of tokens. Unlike a parser it builds nothing, has no limit on nesting, and
//! tells the start of a valid document from an invalid one.

use crate::string::plain_length;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// `{` or `[`, with the byte that will close it.
    Open(u8),
    Close,
    Key,
    Scalar,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Invalid,
    /// The text ended before the document did.
    Short,
    /// The text ended inside a string that is a value.
    ShortString,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Open,
    Key,
    Value,
}

pub struct Tokens<'a> {
    bytes: &'a [u8],
    /// Where the latest token starts.
    pub start: usize,
    /// Where the latest token ends.
    pub end: usize,
    closers: Vec<u8>,
    last: Last,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { bytes: text.as_bytes(), start, end: start, closers: Vec::new(), last: Last::Open }
    }

    #[inline]
    pub fn read(&mut self) -> Result<Token, Stop> {
        let Some(&closer) = self.closers.last() else {
            return match (self.last, self.peek()) {
                (Last::Value, Err(_)) => Ok(Token::End),
                (Last::Value, Ok(_)) => Err(Stop::Invalid),
                _ => self.value(),
            };
        };
        match (self.last, self.peek()?) {
            (Last::Key, b':') => {
                self.end += 1;
                return self.value();
            }
            (Last::Open | Last::Value, byte) if byte == closer => {
                self.closers.pop();
                self.end += 1;
                self.last = Last::Value;
                return Ok(Token::Close);
            }
            (Last::Value, b',') => self.end += 1,
            (Last::Open, _) => {}
            _ => return Err(Stop::Invalid),
        }
        if closer == b']' { self.value() } else { self.key() }
    }

    /// Passes the rest of the value whose first token was `first`.
    pub fn skip(&mut self, first: Token) -> Result<(), Stop> {
        if first != Token::Scalar {
            let depth = self.closers.len();
            while self.closers.len() >= depth {
                self.read()?;
            }
        }
        Ok(())
    }

    /// What would close each array and object that is open, outermost first.
    pub(crate) fn closers(&self) -> &[u8] {
        &self.closers
    }

    #[inline]
    fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.byte()? {
                b' ' | b'\n' | b'\r' | b'\t' => self.end += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline]
    fn byte(&self) -> Result<u8, Stop> {
        self.bytes.get(self.end).copied().ok_or(Stop::Short)
    }

    #[inline]
    fn key(&mut self) -> Result<Token, Stop> {
        if self.peek()? != b'"' {
            return Err(Stop::Invalid);
        }
        self.start = self.end;
        self.last = Last::Key;
        self.string().map(|()| Token::Key)
    }

    #[inline]
    fn value(&mut self) -> Result<Token, Stop> {
        let first = self.peek()?;
        self.start = self.end;
        self.last = Last::Value;
        match first {
            b'{' | b'[' => {
                let closer = if first == b'{' { b'}' } else { b']' };
                self.closers.push(closer);
                self.end += 1;
                self.last = Last::Open;
                return Ok(Token::Open(closer));
            }
            b'"' => match self.string() {
                Err(Stop::Short) => Err(Stop::ShortString),
                outcome => outcome,
            },
            b't' => self.literal(b"true"),
            b'f' => self.literal(b"false"),
            b'n' => self.literal(b"null"),
            _ => self.number(),
        }?;
        Ok(Token::Scalar)
    }

    fn literal(&mut self, word: &[u8]) -> Result<(), Stop> {
        word.iter().try_for_each(|letter| self.expect(|byte| byte == *letter))
    }

    /// A number that reaches the end of the text may have had more digits, so it is short.
    fn number(&mut self) -> Result<(), Stop> {
        self.accept(b"-")?;
        if !self.accept(b"0")? {
            self.digits()?;
        }
        if self.accept(b".")? {
            self.digits()?;
        }
        if self.accept(b"eE")? {
            self.accept(b"+-")?;
            self.digits()?;
        }
        Ok(())
    }

    fn digits(&mut self) -> Result<(), Stop> {
        self.expect(|byte| byte.is_ascii_digit())?;
        while self.byte()?.is_ascii_digit() {
            self.end += 1;
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self) -> Result<(), Stop> {
        self.end += 1;
        loop {
            self.end += plain_length(&self.bytes[self.end..]);
            if self.accept(b"\"")? {
                return Ok(());
            }
            self.expect(|byte| byte == b'\\')?;
            if self.accept(b"u")? {
                (0..4).try_for_each(|_| self.expect(|byte| byte.is_ascii_hexdigit()))?;
            } else {
                self.expect(|byte| {
                    matches!(byte, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't')
                })?;
            }
        }
    }

    #[inline]
    fn accept<const N: usize>(&mut self, choices: &[u8; N]) -> Result<bool, Stop> {
        let byte = self.byte()?;
        let is_there = choices.iter().fold(false, |found, choice| found | (*choice == byte));
        self.end += usize::from(is_there);
        Ok(is_there)
    }

    #[inline]
    fn expect(&mut self, is_right: impl Fn(u8) -> bool) -> Result<(), Stop> {
        if !is_right(self.byte()?) {
            return Err(Stop::Invalid);
        }
        self.end += 1;
        Ok(())
    }
}

/// Whether `text` is one whole array or object.
pub fn is_valid(text: &str) -> bool {
    let mut tokens = Tokens::new(text);
    let skipped = tokens.read().and_then(|first| tokens.skip(first));
    opens_container(text) && skipped.and_then(|()| tokens.read()) == Ok(Token::End)
}

/// Without the white space around it, or a byte-order mark.
pub fn trimmed(json: &str) -> &str {
    json.trim_start_matches('\u{feff}').trim_ascii()
}

pub fn opens_container(text: &str) -> bool {
    matches!(Tokens::new(text).peek(), Ok(b'{' | b'['))
}
