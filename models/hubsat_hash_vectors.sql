{{ config(enabled=var('hubsat_check_hashes', false), materialized='view') }}

{#- A name, a key type, one or two values, and the MD5 and SHA-256 of their key. Some adapters would alter them in a seed. #}
{%- set vectors = [
    ('plain text', 'text', 'C1', none,
        '1a2ddc2db4693cfd16d534cde5572cc1', 'ab861dc170dc2e43224e45278d3d31a675b9ebc34c9b0f48c066ca1eeaed8ee6'),
    ('case and spaces', 'text', '  c1 ', none,
        '1a2ddc2db4693cfd16d534cde5572cc1', 'ab861dc170dc2e43224e45278d3d31a675b9ebc34c9b0f48c066ca1eeaed8ee6'),
    ('inner spaces stay', 'text', 'a  b', none,
        '946a727bdc7b7e806874e5838c955671', 'a70bb07d21893fdab96bd3bd05c3b9dc6e177c224d7253a628ec51194f753323'),
    ('a no-break space stays', 'text', '\u00a0x', none,
        '93cec2d31df4721200a8fc660a020519', '9bfa4646d32b6dcb1b3f4bbdb1a345a99444754eb900385868536876678b5085'),
    ('leading zeros of text stay', 'text', '007', none,
        '9e94b15ed312fa42232fd87a55db0d39', '629f4cf9337b0d0c76f305d860f98894cfa8c279516b425747514ca8710deb97'),
    ('one part is not escaped', 'text', 'a||b\\^', none,
        'b461a9eb29537b124769fee0d4db3cdf', '0f2993830d0e6334492dfc0ef7c10785aae0abec57675b8825af9c3b7a77843b'),
    ('accents', 'text', 'crème brûlée ÿ', none,
        '4bb861ff80560f619330f7aaf6465feb', '1647ba59c82efbb15adecd0e0366ee0582d3de6349e16335737a550c4acdfe0f'),
    ('sharp s stays', 'text', 'straße', none,
        '114d3da4640af0156fcbfec35f0fd1ed', '4226efc547ce8ee1abf80522bda521d34a1b7a75bf37cefbd758d65523d1ccc5'),
    ('Greek', 'text', 'Ωμέγας ΐ ᾳ', none,
        '8ef1bcd93c27a7a0814d798b89333ff4', '7a810bd096a1817c5508c74779d885d468f24e788d467a3a9a42fc378ff0c35f'),
    ('Cyrillic', 'text', 'привет ё', none,
        '7b2b0d628597f10954c77d80251d7337', 'a1b8327e889c471e82f9a9fa793ba80486dd71190c989b59344e9e5612cfe2a9'),
    ('no case at all', 'text', '東京 😀', none,
        'e9db670b1426fc29929c3bb0af4c04c7', 'a4d0b6b0864fdc0d68c083f3212bb00d21d0941e9991184804796b9d7e1cc14d'),
    ('nothing', 'text', none, none,
        '00000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000'),
    ('two parts', 'pair', 'c1', 'x',
        '88ae969e6da8e706cc81475bef9554a0', '516f0e752b6fee2e425b2afc8242e12c78aaf2bba70bf4c8e85b3d5cedf58254'),
    ('a NULL part', 'pair', 'c1', none,
        '57a254a0e8fbb75a69d5a24f3242f4fa', '4d346397b13fc4d1ca94a5cc0dfaff13ba3edaf6c410d6a5c0d7d30a86afbe40'),
    ('bars in a part', 'pair', 'p||q', 'r',
        'f84a614835b4b0fa01f2a48314d56d0c', '06758df07784e5942fda14ea591d5cd34089c66b83fcc9903c8b2b779dd224eb'),
    ('carets in a part', 'pair', '^^', 'r',
        'cae0601f9fd3b834dd234a0ab2dbb8c2', 'a0d83ed0ebc837f159d4783bc134310e1ea2c41f3b2188e608c78cba9f86bb10'),
    ('a backslash in a part', 'pair', 'end\\', 'r',
        '7238a5288ebc24220598097a26b3aa9d', 'c799bfd9da79fdd6162a1c90ff03ed133a9a429487f0ae8a75ebdeecbf22e22f'),
    ('two NULL parts', 'pair', none, none,
        '00000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000'),
    ('a whole number', 'number', '42.00', none,
        'a1d0c6e83f027327d8461063f4ac58a6', '73475cb40a568e8da8a045ced110137e159f890ac4da883b6b17dc651b3a8049'),
    ('a round number', 'number', '100.00', none,
        'f899139df5e1059396431415e770c6dd', 'ad57366865126e55649ecb23ae1d48887544976efea46a48eb5d85a6eeb4d306'),
    ('a fraction', 'number', '-0.50', none,
        'bb38512d63b1741fa867795676b85dff', '1b07b0cffa0b3f596b5e048b0115168886cc5183dd518655b5515ee5dddac6d1'),
    ('a date', 'date', '2024-03-04', none,
        '502d7101fa3791b859ff8ebbb3077bc3', 'abdc8adcd4f57e1e96b620ccfa389b1198e91f75b161dd7fe5289c7a1e3e9b33'),
    ('a time', 'time', '2024-03-04 09:05:00', none,
        '5fd48f6a44289b99572d50c3cbdfe1d4', 'bd228825d5a84d8316982989aa8ba4778081e23c10c102f24afd9987686aa547'),
] %}

{%- set text = hubsat.get_text_type() %}
{%- for name, key_type, first, second, md5, sha256 in vectors if execute %}
{{ 'union all' if not loop.first }}
select
    {%- for column, type, value in [
        ('vector', text, name), ('shape', text, key_type), ('md5_hex', text, md5), ('sha256_hex', text, sha256),
        ('a_text', text, first if key_type in ['text', 'pair'] else none), ('a_second_text', text, second),
        ('a_number', 'decimal(12, 2)', first if key_type == 'number' else none),
        ('a_date', 'date', first if key_type == 'date' else none),
        ('a_time', hubsat.get_capabilities().time, first if key_type == 'time' else none),
    ] %}
    cast({{ hubsat.get_string_literal(value) if value else 'null' }} as {{ type }}) as {{ column }}{{ ',' if not loop.last }}
    {%- endfor %}
{%- endfor %}
