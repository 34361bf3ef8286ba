"""Queries for `benchmarks.understanding`. A language model wrote them, before anything was tuned."""

ABSTRACT = """loneliness teamwork celebration freedom joy friendship adventure danger speed calm love courage strength
curiosity childhood competition victory leisure tradition poverty motherhood fun exhaustion concentration chaos
romance travel health community nostalgia""".split()  # noqa: SIM905

LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "ru", "ja", "zh", "ko")
NOUNS = """
dog Hund chien perro cane cachorro hond собака 犬 狗 개
child Kind enfant niño bambino criança kind ребёнок 子供 孩子 어린이
bicycle Fahrrad vélo bicicleta bicicletta bicicleta fiets велосипед 自転車 自行车 자전거
beach Strand plage playa spiaggia praia strand пляж 浜辺 海滩 해변
snow Schnee neige nieve neve neve sneeuw снег 雪 雪 눈
ball Ball ballon pelota palla bola bal мяч ボール 球 공
horse Pferd cheval caballo cavallo cavalo paard лошадь 馬 马 말
bird Vogel oiseau pájaro uccello pássaro vogel птица 鳥 鸟 새
flower Blume fleur flor fiore flor bloem цветок 花 花 꽃
car Auto voiture coche automobile carro auto автомобиль 車 汽车 자동차
tree Baum arbre árbol albero árvore boom дерево 木 树 나무
mountain Berg montagne montaña montagna montanha berg гора 山 山 산
airplane Flugzeug avion avión aereo avião vliegtuig самолёт 飛行機 飞机 비행기
boat Boot bateau barco barca barco boot лодка ボート 船 보트
bear Bär ours oso orso urso beer медведь 熊 熊 곰
tiger Tiger tigre tigre tigre tigre tijger тигр 虎 老虎 호랑이
train Zug train tren treno trem trein поезд 列車 火车 기차
bridge Brücke pont puente ponte ponte brug мост 橋 桥 교량
sunset Sonnenuntergang crépuscule atardecer tramonto poente zonsondergang закат 夕日 日落 일몰
cloud Wolke nuage nube nuvola nuvem wolk облако 雲 云 구름
motorcycle Motorrad moto motocicleta motocicletta motocicleta motorfiets мотоцикл バイク 摩托车 오토바이
cat Katze chat gato gatto gato kat кошка 猫 猫 고양이
elephant Elefant éléphant elefante elefante elefante olifant слон 象 大象 코끼리
butterfly Schmetterling papillon mariposa farfalla borboleta vlinder бабочка 蝶 蝴蝶 나비
chair Stuhl chaise silla sedia cadeira stoel стул 椅子 椅子 의자
guitar Gitarre guitare guitarra chitarra violão gitaar гитара ギター 吉他 기타
hat Hut chapeau sombrero cappello chapéu hoed шляпа 帽子 帽子 모자
woman Frau femme mujer donna mulher vrouw женщина 女性 女人 여자
man Mann homme hombre uomo homem man мужчина 男性 男人 남자
grass Gras herbe hierba erba grama gras трава 草 草 잔디
water Wasser eau agua acqua água water вода 水 水 물
house Haus maison casa casa casa huis дом 家 房子 집
church Kirche église iglesia chiesa igreja kerk церковь 教会 教堂 교회
street Straße rue calle strada rua straat улица 通り 街道 거리
forest Wald forêt bosque foresta floresta bos лес 森 森林 숲
lake See lac lago lago lago meer озеро 湖 湖 호수
river Fluss rivière río fiume rio rivier река 川 河流 강
sky Himmel ciel cielo cielo céu hemel небо 空 天空 하늘
fish Fisch poisson pez pesce peixe vis рыба 魚 鱼 물고기
fox Fuchs renard zorro volpe raposa vos лиса キツネ 狐狸 여우
deer Hirsch cerf ciervo cervo veado hert олень 鹿 鹿 사슴
lion Löwe lion león leone leão leeuw лев ライオン 狮子 사자
zebra Zebra zèbre cebra zebra zebra zebra зебра シマウマ 斑马 얼룩말
baby Säugling bébé bebé neonato bebê baby младенец 赤ちゃん 婴儿 아기
food Essen nourriture comida cibo comida voedsel еда 食べ物 食物 음식
table Tisch table mesa tavolo mesa tafel стол テーブル 桌子 탁자
window Fenster fenêtre ventana finestra janela raam окно 窓 窗户 창문
building Gebäude bâtiment edificio edificio edifício gebouw здание 建物 建筑 건물
garden Garten jardin jardín giardino jardim tuin сад 庭 花园 정원
sand Sand sable arena sabbia areia zand песок 砂 沙子 모래
rock Felsen rocher roca roccia rocha rots скала 岩 岩石 바위
wave Welle vague ola onda onda golf волна 波 海浪 파도
swing Schaukel balançoire columpio altalena balanço schommel качели ブランコ 秋千 그네
umbrella Regenschirm parapluie paraguas ombrello guarda-chuva paraplu зонт 傘 雨伞 우산
helmet Helm casque casco casco capacete helm шлем ヘルメット 头盔 헬멧
fence Zaun clôture valla recinzione cerca hek забор フェンス 栅栏 울타리
castle Burg château castillo castello castelo kasteel замок 城 城堡 성
statue Statue statue estatua statua estátua standbeeld статуя 彫像 雕像 동상
sunglasses Sonnenbrille lunettes gafas occhiali óculos zonnebril очки サングラス 太阳镜 선글라스
leaf Blatt feuille hoja foglia folha blad лист 葉 叶子 잎
"""
TRANSLATIONS = {english: others for english, *others in map(str.split, NOUNS.strip().splitlines())}
