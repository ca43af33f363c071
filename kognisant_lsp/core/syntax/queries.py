"""The tree-sitter query of each language. They all use the same captures.

| Capture | Marks |
|---|---|
| function, container, value | a definition; a container is a class, a module or a table of keys |
| name, parameters, body | its parts |
| owner | the type that it is declared for, where that is not the container around it |
| variant | what tells it from a namesake: `get` and `set`, or the trait of an `impl` |
| import, entry | an import, and each of the things that it brings in |
| header | a line that a file has once, at its top |
| decorator, comment, docstring, annotation | those things; an annotation is a type that could be left out |
| string | text whose indentation is part of its value |
| list | data whose keys are not unique, and so define nothing |
"""

PYTHON = """
(function_definition name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @container
(module (expression_statement (assignment left: (identifier) @name)) @value)
(class_definition body: (block (expression_statement (assignment left: (identifier) @name)) @value))
[(import_statement) (import_from_statement) (future_import_statement)] @import
(import_statement name: (_) @entry)
(import_from_statement name: (_) @entry)
(module . (comment)* . (expression_statement . (string) .) @docstring)
(function_definition body: (block . (expression_statement . (string) .) @docstring))
(class_definition body: (block . (expression_statement . (string) .) @docstring))
(decorator) @decorator (comment) @comment (string) @string
(type) @annotation (type_alias_statement) @type_alias
(function_definition type_parameters: (_) @annotation)
"""

_SCRIPT_FUNCTION = """[
  (arrow_function parameters: (_)? @parameters body: (_) @body)
  (function_expression parameters: (_) @parameters body: (_) @body)
  (generator_function parameters: (_) @parameters body: (_) @body)]"""
_SCRIPT = f"""
(function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(method_definition ["get" "set"]? @variant name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(lexical_declaration . (variable_declarator name: (identifier) @name value: {_SCRIPT_FUNCTION})) @function
(variable_declaration . (variable_declarator name: (identifier) @name value: {_SCRIPT_FUNCTION})) @function
(lexical_declaration . (variable_declarator name: (identifier) @name
  value: (call_expression arguments: (arguments . {_SCRIPT_FUNCTION})))) @value
(expression_statement (assignment_expression left: (_) @name right: {_SCRIPT_FUNCTION})) @function
(pair key: (_) @name value: {_SCRIPT_FUNCTION}) @function
(export_statement "default" @name value: {_SCRIPT_FUNCTION}) @function
(export_statement "default" @name value: (class body: (_) @body)) @container
(export_statement "default" @name value: [(object) (call_expression)]) @value
(class_declaration name: (_) @name body: (_) @body) @container
(program [(lexical_declaration . (variable_declarator name: (identifier) @name))
          (variable_declaration . (variable_declarator name: (identifier) @name))] @value)
(export_statement (lexical_declaration . (variable_declarator name: (identifier) @name)) @value)
(program (expression_statement (assignment_expression left: (member_expression) @name)) @value)
(import_statement) @import
(import_specifier) @entry (namespace_import) @entry (import_clause (identifier) @entry)
(program (_ (variable_declarator
  name: [(identifier) @entry (object_pattern (_) @entry)]
  value: (call_expression function: (identifier) @_call (#eq? @_call "require")))) @import)
(hash_bang_line) @header
(program (expression_statement . (string) .) @header)
(decorator) @decorator (comment) @comment [(string) (template_string)] @string
"""
JAVASCRIPT = f"""{_SCRIPT}
(field_definition property: (_) @name value: {_SCRIPT_FUNCTION}) @function
(field_definition property: (_) @name) @value
"""
TYPESCRIPT = f"""{_SCRIPT}
(public_field_definition name: (_) @name value: {_SCRIPT_FUNCTION}) @function
(public_field_definition name: (_) @name) @value
(function_signature name: (_) @name parameters: (_) @parameters) @function
(class_body (method_signature name: (_) @name parameters: (_) @parameters) @function)
(abstract_method_signature name: (_) @name parameters: (_) @parameters) @function
(abstract_class_declaration name: (_) @name body: (_) @body) @container
(interface_declaration "interface" @variant name: (_) @name body: (_) @body) @container
(enum_declaration name: (_) @name body: (_) @body) @container
(internal_module "namespace" @variant name: (_) @name body: (_) @body) @container
(type_alias_declaration "type" @variant name: (_) @name value: (_) @body) @container
[(type_annotation) (type_predicate_annotation) (asserts_annotation) (type_parameters) (type_arguments)] @annotation
(optional_parameter "?" @annotation)
"""

GO = """
(function_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(type_declaration . (_ name: (_) @name type: (_) @body)) @container
(source_file [(var_declaration . (var_spec . name: (_) @name)) (const_declaration . (const_spec . name: (_) @name))
              (var_declaration (var_spec_list . (var_spec . name: (_) @name)))] @value)
(import_declaration) @import (import_spec) @entry (package_clause) @header
(comment) @comment [(raw_string_literal) (interpreted_string_literal)] @string
(var_spec type: (_) @annotation) (const_spec type: (_) @annotation)
"""

RUST = """
(function_item name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(function_signature_item name: (_) @name parameters: (_) @parameters) @function
(impl_item trait: (_) @variant type: (_) @name body: (_) @body) @container
(impl_item "impl" @variant !trait type: (_) @name body: (_) @body) @container
(trait_item name: (_) @name body: (_) @body) @container
(mod_item "mod" @variant name: (_) @name body: (_) @body) @container
[(struct_item name: (_) @name body: (_)? @body) (enum_item name: (_) @name body: (_) @body)
 (union_item name: (_) @name body: (_) @body) (macro_definition "macro_rules!" @variant name: (_) @name)] @container
[(const_item name: (_) @name) (static_item name: (_) @name) (type_item name: (_) @name)] @value
[(use_declaration) (extern_crate_declaration)] @import
(use_declaration argument: [(identifier) (scoped_identifier) (use_as_clause)] @entry)
(use_declaration argument: (scoped_use_list list: (use_list (_) @entry)))
(source_file (inner_attribute_item) @header)
(attribute_item) @decorator [(line_comment) (block_comment)] @comment [(string_literal) (raw_string_literal)] @string
(let_declaration type: (_) @annotation) (closure_parameters (parameter type: (_) @annotation))
(type_arguments) @annotation
"""

JAVA = """
(method_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(constructor_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(compact_constructor_declaration name: (_) @name body: (_) @body) @function
[(class_declaration name: (_) @name body: (_) @body) (interface_declaration name: (_) @name body: (_) @body)
 (enum_declaration name: (_) @name body: (_) @body) (record_declaration name: (_) @name body: (_) @body)
 (annotation_type_declaration name: (_) @name body: (_) @body)] @container
(field_declaration type: (_) . declarator: (variable_declarator name: (_) @name)) @value
(program (local_variable_declaration (modifiers) declarator: (variable_declarator name: (_) @name)) @value)
(import_declaration) @import (import_declaration (scoped_identifier) @entry .) (package_declaration) @header
[(annotation) (marker_annotation)] @decorator [(line_comment) (block_comment)] @comment (string_literal) @string
(local_variable_declaration type: (_) @annotation)
"""

_C_NAME = "(function_declarator declarator: (_) @name parameters: (_) @parameters)"
# Each pointer or reference in the type of the result is one more node around the name.
_C_DECLARATOR = f"[{_C_NAME} (_ {_C_NAME}) (_ (_ {_C_NAME})) (_ (_ (_ {_C_NAME})))]"
C = f"""
(function_definition declarator: {_C_DECLARATOR} body: (_) @body) @function
; This is how `int MACRO f(void)` is read.
(function_definition type: (type_identifier) @name declarator: (parenthesized_declarator) @parameters
  body: (_) @body) @function
(declaration declarator: [{_C_NAME} (pointer_declarator {_C_NAME})]) @function
[(struct_specifier name: (_) @name body: (_) @body) (enum_specifier name: (_) @name body: (_) @body)
 (union_specifier name: (_) @name body: (_) @body)] @container
(type_definition "typedef" @variant declarator: (type_identifier) @name) @container
[(preproc_def name: (_) @name value: (_)) (preproc_function_def name: (_) @name)] @value
(translation_unit (declaration declarator: [(identifier) @name
  (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])]) @value)
(preproc_include) @import
(translation_unit (preproc_call argument: (_) @_once (#match? @_once "^once")) @header)
(comment) @comment (string_literal) @string
"""
CPP = f"""{C}
(class_specifier name: (_) @name body: (_) @body) @container
(namespace_definition "namespace" @variant name: (_) @name body: (_) @body) @container
(field_declaration declarator: [{_C_NAME} (_ {_C_NAME})]) @function
(field_declaration declarator: (field_identifier) @name) @value
(function_definition declarator: (operator_cast type: (_) @name) body: (_) @body) @function
(translation_unit (using_declaration) @import)
(attribute_declaration) @decorator (raw_string_literal) @string
"""

C_SHARP = """
[(method_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body)
 (local_function_statement name: (_) @name parameters: (_) @parameters body: (_)? @body)
 (constructor_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body)
 (destructor_declaration "~" @variant name: (_) @name body: (_)? @body)
 (operator_declaration operator: _ @name parameters: (_) @parameters body: (_)? @body)
 (conversion_operator_declaration type: (_) @name parameters: (_) @parameters body: (_)? @body)
 (indexer_declaration "this" @name parameters: (_) @parameters [(accessor_list) (arrow_expression_clause)] @body)
 (property_declaration name: (_) @name [(accessor_list) (arrow_expression_clause)] @body)] @function
[(class_declaration name: (_) @name body: (_)? @body) (struct_declaration name: (_) @name body: (_)? @body)
 (interface_declaration name: (_) @name body: (_)? @body) (enum_declaration name: (_) @name body: (_)? @body)
 (record_declaration name: (_) @name body: (_)? @body)
 (namespace_declaration "namespace" @variant name: (_) @name body: (_) @body)] @container
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @value
(using_directive) @import (file_scoped_namespace_declaration name: (_) @header)
(attribute_list) @decorator [(comment) (documentation_comment)] @comment
[(string_literal) (verbatim_string_literal) (raw_string_literal) (interpolated_string_expression)] @string
(variable_declaration type: (_) @annotation)
"""

RUBY = """
(method name: (_) @name parameters: (_)? @parameters body: (_)? @body) @function
(singleton_method object: (_) @owner name: (_) @name parameters: (_)? @parameters body: (_)? @body) @function
(call arguments: (argument_list . (method name: (_) @name parameters: (_)? @parameters body: (_)? @body))) @function
[(class name: (_) @name body: (_)? @body) (module name: (_) @name body: (_)? @body)
 (singleton_class value: (_) @name body: (_)? @body)] @container
(assignment left: (constant) @name) @value
(program (call !receiver method: (identifier) @_call (#any-of? @_call "require" "require_relative")) @import)
(comment) @comment [(string) (heredoc_body) (regex)] @string
"""

PHP = """
(function_definition name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(method_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
[(class_declaration name: (_) @name body: (_) @body) (interface_declaration name: (_) @name body: (_) @body)
 (trait_declaration name: (_) @name body: (_) @body) (enum_declaration name: (_) @name body: (_) @body)
 (namespace_definition "namespace" @variant name: (_) @name body: (_) @body)] @container
(property_declaration (property_element name: (_) @name)) @value
(const_declaration (const_element . (name) @name)) @value
(namespace_use_declaration) @import (namespace_use_clause) @entry
(program (expression_statement [(require_once_expression) (require_expression)]) @import)
(program . (php_tag) @header) (program [(declare_statement) (namespace_definition !body)] @header)
(attribute_group) @decorator (comment) @comment [(string) (encapsed_string) (heredoc) (nowdoc) (text)] @string
(simple_parameter type: (_) @annotation) (variadic_parameter type: (_) @annotation)
(property_promotion_parameter type: (_) @annotation) (property_declaration type: (_) @annotation)
(_ return_type: (_) @annotation)
"""

_LUA_FUNCTION = "(function_definition parameters: (_) @parameters body: (_)? @body)"
LUA = f"""
(function_declaration name: (_) @name parameters: (_) @parameters body: (_)? @body) @function
(assignment_statement (variable_list . (_) @name .) (expression_list . {_LUA_FUNCTION} .)) @function
(field name: (_) @name value: {_LUA_FUNCTION}) @function
(chunk (assignment_statement (variable_list . (_) @name .)) @value)
(chunk (variable_declaration (assignment_statement (variable_list . (_) @name .)) @value))
(chunk (variable_declaration (assignment_statement (variable_list . (_) @entry .)
  (expression_list (function_call name: (identifier) @_call (#eq? @_call "require"))))) @import)
(hash_bang_line) @header (comment) @comment (string) @string
"""

SHELL = """
(function_definition name: (_) @name body: (_) @body) @function
(program (variable_assignment name: (_) @name) @value)
(comment) @comment [(string) (raw_string) (ansi_c_string) (heredoc_body) (heredoc_end)] @string
"""

JSON = """
(pair key: (_) @name value: (object) @body) @container
(pair key: (_) @name) @value
(array) @list (comment) @comment (string) @string
"""

YAML = """
(block_mapping_pair key: (_) @name value: (block_node (block_mapping)) @body) @container
(block_mapping_pair key: (_) @name) @value
(block_sequence) @list (comment) @comment
"""

TOML = """
(table . [(bare_key) (dotted_key) (quoted_key)] @name) @container
(pair . (_) @name) @value
[(array) (inline_table) (table_array_element)] @list (comment) @comment (string) @string
"""

MARKDOWN = """
(section . (atx_heading heading_content: (_) @name)) @container
"""
