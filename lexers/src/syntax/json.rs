//! Definitions to and from JSON in Monarch's shape.

use serde_json::{Map, Value, json};

use super::{Action, Bracket, Definition, DefinitionError, Problem, Rule, RulePlace, Transition};

type Object = Map<String, Value>;

impl Definition {
    /// What Monaco's `setMonarchTokensProvider` takes, with `id`, `extensions` and `configuration`.
    pub fn to_json(&self) -> Value {
        let bracket =
            |it: &Bracket| json!({ "open": it.open, "close": it.close, "token": it.class });
        let mut json = json!({
            "id": self.id,
            "extensions": self.extensions,
            "tokenPostfix": self.token_postfix,
            "defaultToken": self.default_token,
            "ignoreCase": self.ignore_case,
            "unicode": self.unicode,
            "brackets": Value::from_iter(self.brackets.iter().map(bracket)),
        });
        self.start.iter().for_each(|start| json["start"] = json!(start));
        self.word_lists.iter().for_each(|(name, words)| json[name] = json!(words));
        self.patterns.iter().for_each(|(name, pattern)| json[name] = json!(pattern));
        let rules = |rules: &[Rule]| Value::from_iter(rules.iter().map(write_rule));
        json["tokenizer"] = self.states.iter().map(|(name, it)| (name, rules(it))).collect();
        if !self.configuration.is_null() {
            json["configuration"] = self.configuration.clone();
        }
        json
    }

    /// Lays the fields of a JSON definition over this one.
    pub(super) fn apply(&mut self, fields: &Object) -> Result<(), DefinitionError> {
        for (name, value) in fields {
            match name.as_str() {
                "id" | "extends" => {}
                "extensions" => self.extensions = strings(name, value)?,
                "tokenPostfix" => self.token_postfix = string(name, value)?,
                "defaultToken" => self.default_token = string(name, value)?,
                "start" => self.start = Some(string(name, value)?),
                "ignoreCase" => self.ignore_case = flag(name, value)?,
                "unicode" => self.unicode = flag(name, value)?,
                "includeLF" if flag(name, value)? => Err(Problem::unsupported("`includeLF`"))?,
                "configuration" => self.configuration = value.clone(),
                "brackets" => {
                    let brackets = array(name, value)?.iter().map(read_bracket);
                    self.brackets = brackets.collect::<Result<_, _>>()?;
                }
                "tokenizer" => {
                    let states = value.as_object().ok_or_else(|| expected(name, "an object"))?;
                    states.iter().try_for_each(|(state, rules)| self.apply_rules(state, rules))?;
                }
                _ => self.apply_attribute(name, value)?,
            }
        }
        Ok(())
    }

    fn apply_attribute(&mut self, name: &str, value: &Value) -> Result<(), Problem> {
        match value {
            Value::String(pattern) => _ = self.patterns.insert(name.to_owned(), pattern.clone()),
            Value::Array(_) => self.add_words(name, strings(name, value)?),
            Value::Object(edits) => {
                for (edit, words) in edits {
                    let words = strings(name, words);
                    match edit.as_str() {
                        "add" => self.add_words(name, words?),
                        "remove" => self.remove_words(name, words?),
                        "replace" => _ = self.word_lists.insert(name.to_owned(), words?),
                        _ => return Err(expected(name, "edited by `add`, `remove` or `replace`")),
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn apply_rules(&mut self, state: &str, value: &Value) -> Result<(), DefinitionError> {
        let edits = match value {
            Value::Object(edits) => edits.iter().map(|(edit, it)| (edit.as_str(), it)).collect(),
            _ => vec![("before", value)],
        };
        for (edit, rules) in edits {
            let read = |(index, rule)| {
                read_rule(rule).map_err(|it| it.at(&RulePlace { state: state.to_owned(), index }))
            };
            let new = array(state, rules)?.iter().enumerate().map(read);
            let (new, old) = (new.collect::<Result<Vec<_>, _>>()?, self.rules_mut(state));
            match edit {
                "before" => _ = old.splice(..0, new),
                "after" => old.extend(new),
                "replace" => *old = new,
                _ => Err(expected(state, "edited by `before`, `after` or `replace`"))?,
            }
        }
        Ok(())
    }
}

fn read_bracket(value: &Value) -> Result<Bracket, Problem> {
    let field = |index: usize, name| string(name, value.get(index).unwrap_or(&value[name]));
    Ok(Bracket { open: field(0, "open")?, close: field(1, "close")?, class: field(2, "token")? })
}

fn read_rule(value: &Value) -> Result<Rule, Problem> {
    if let Some(state) = value.get("include") {
        return Ok(Rule::Include(state_name(&string("include", state)?)));
    }
    let (pattern, action) = match value.as_array().map(Vec::as_slice) {
        None => (&value["regex"], value["action"].clone()),
        Some([pattern]) => (pattern, Value::Null),
        Some([pattern, action] | [pattern, action @ Value::Array(_), _]) => {
            (pattern, action.clone())
        }
        Some([pattern, Value::Object(action), next]) => {
            let next = ("next".to_owned(), next.clone());
            (pattern, action.clone().into_iter().chain([next]).collect())
        }
        Some([pattern, class, next]) => (pattern, json!({ "token": class, "next": next })),
        Some(_) => return Err(expected("rule", "a pattern, an action and perhaps a next state")),
    };
    Ok(Rule::Match(string("regex", pattern)?, read_action(&action)?))
}

fn read_action(value: &Value) -> Result<Action, Problem> {
    if let Some(name) = ["goBack", "nextEmbedded"].iter().find(|name| value.get(name).is_some()) {
        return Err(Problem::unsupported(format_args!("`{name}`")));
    }
    Ok(match (value, &value["token"], &value["cases"]) {
        (Value::Null, ..) => "".into(),
        // Monarch substitutes only in the `token` of an object.
        (Value::String(class), ..) => class.replace('$', "$$").as_str().into(),
        (Value::Array(groups), ..) => {
            Action::Groups(groups.iter().map(read_action).collect::<Result<_, _>>()?)
        }
        (_, Value::String(class), _) => Action::Token(class.clone(), read_transition(value)?),
        (_, _, Value::Object(cases)) => {
            let case = |(guard, action): (&String, _)| Ok((guard.clone(), read_action(action)?));
            Action::Cases(cases.iter().map(case).collect::<Result<_, Problem>>()?)
        }
        _ => Err(expected("action", "a string, an array, or an object with `token` or `cases`"))?,
    })
}

fn read_transition(action: &Value) -> Result<Option<Transition>, Problem> {
    if let Some(state) = action.get("switchTo") {
        return Ok(Some(Transition::Switch(state_name(&string("switchTo", state)?))));
    }
    let Some(next) = action.get("next") else { return Ok(None) };
    Ok(Some(match string("next", next)?.as_str() {
        "" => return Ok(None),
        "@pop" => Transition::Pop,
        "@popall" => Transition::PopAll,
        "@push" => Transition::PushSame,
        state => Transition::Push(state_name(state)),
    }))
}

fn write_rule(rule: &Rule) -> Value {
    match rule {
        Rule::Match(pattern, action) => json!([pattern, write_action(action)]),
        Rule::Include(state) => json!({ "include": format!("@{state}") }),
    }
}

fn write_action(action: &Action) -> Value {
    match action {
        Action::Token(class, None) if !class.contains('$') => json!(class),
        Action::Token(class, None) => json!({ "token": class }),
        Action::Token(class, Some(transition)) => {
            let (field, state) = match transition {
                Transition::Push(state) => ("next", state.as_str()),
                Transition::PushSame => ("next", "push"),
                Transition::Switch(state) => ("switchTo", state.as_str()),
                Transition::Pop => ("next", "pop"),
                Transition::PopAll => ("next", "popall"),
            };
            json!({ "token": class, field: format!("@{state}") })
        }
        Action::Groups(actions) => actions.iter().map(write_action).collect(),
        Action::Cases(cases) => {
            let cases = cases.iter().map(|(guard, action)| (guard, write_action(action)));
            json!({ "cases": Value::from_iter(cases) })
        }
    }
}

fn state_name(reference: &str) -> String {
    reference.strip_prefix('@').unwrap_or(reference).to_owned()
}

pub(super) fn string(name: &str, value: &Value) -> Result<String, Problem> {
    value.as_str().map(str::to_owned).ok_or_else(|| expected(name, "a string"))
}

fn strings(name: &str, value: &Value) -> Result<Vec<String>, Problem> {
    serde_json::from_value(value.clone()).map_err(|_| expected(name, "an array of strings"))
}

fn array<'a>(name: &str, value: &'a Value) -> Result<&'a Vec<Value>, Problem> {
    value.as_array().ok_or_else(|| expected(name, "an array"))
}

fn flag(name: &str, value: &Value) -> Result<bool, Problem> {
    value.as_bool().ok_or_else(|| expected(name, "true or false"))
}

fn expected(name: &str, shape: &str) -> Problem {
    Problem::Malformed(format!("`{name}` must be {shape}"))
}
